#include "passes/writer.hpp"

#include <algorithm>
#include <unordered_map>

namespace orrery::passes {

Writer Writer::when(const Expr& condition) const { return during(stored(indicator(condition), 0) > 0.0); }

Writer Writer::during(const Expr& condition) const {
  Writer inner = *this;
  inner.guard_ = guard_ && condition;
  return inner;
}

Expr Writer::variable(std::size_t size, Lifetime lifetime) const {
  const int added = model.add(lifetime == Lifetime::Restarted ? "mode" : "aux", lifetime, size);
  model.variables[added].where = model.where;
  return model.whole(added);
}

void Writer::assign(const Expr& target, const Expr& value) const {
  list_.push_back(model::equation(target, value, model.variables[variable_of(target)].size, timing_, guard_));
}

void Writer::assign(const model::State& state, const Expr& value) const {
  list_.push_back(model::equation(elements_of(state, state.variable), value, state.size, timing_, guard_));
}

Expr Writer::stored(const Expr& value, std::size_t size) const {
  Expr target = variable(size);
  assign(target, value);
  return target;
}

Expr Writer::reduced(ir::Op op, const Expr& value, std::size_t size) const {
  if (size == 0) return value;
  Expr target = variable(0);
  list_.emplace_back(model::equation(target, value, size, timing_, guard_)).reduction = op;
  return target;
}

void Writer::append(const Equations& equations) const {
  // Neighbours that shared a guard still do, so that it is tested once.
  std::unordered_map<const ir::Node*, Expr> guards;
  for (const Equation& equation : equations) {
    Equation& added = list_.emplace_back(equation);
    added.timing = timing_;
    added.guard = guards.try_emplace(&equation.guard.node(), guard_ && equation.guard).first->second;
  }
}

bool applies(const Expr& expr, std::initializer_list<ir::Op> any_of) {
  return expr->kind == ir::Node::Kind::Apply && std::ranges::count(any_of, expr->op) > 0;
}

bool are_same(const Expr& a, const Expr& b) {
  return a.is(b) || (a.number() && a.number() == b.number()) ||
         (a->kind == ir::Node::Kind::Read && same_element(a.node(), b.node()));
}

Expr with_variable(const Expr& read, int variable) {
  ir::Access access = read->access;
  access.variable = variable;
  return with_access(read, access);
}

Expr elements_of(const model::State& state, int variable) {
  return Expr::read({.variable = variable, .offset = state.offset, .strides = {state.size > 0 ? 1 : 0, 0}});
}

int add_like(Model& model, int variable, Variable::Lifetime lifetime) {
  const int added = model.add("aux", lifetime, model.variables[variable].size);
  model.variables[added].where = model.where;
  return added;
}

bool overwrites(const Model& model, const ir::Assignment& equation) {
  const ir::Footprint written(equation.target.node(), equation.extents);
  const auto size = static_cast<std::int64_t>(model.variables[equation.variable()].size);
  return equation.guard.is_true() && written.exact && written.begin == 0 && written.end >= size;
}

}  // namespace orrery::passes
