#include "passes/switches/draft.hpp"

namespace orrery::passes {

void Draft::add(const Equation& equation) {
  model.equations.push_back(equation);
  scales.note_last_equation();
}

Expr Draft::variable(const Expr& like, Variable::Lifetime lifetime) {
  const int added = model.add("switch", lifetime, like->axes != 0 ? owner->extents[0] : 0);
  model.variables[added].where = owner->where;
  roles.resize(model.variables.size());
  return model.whole(added);
}

void Draft::assign(const Expr& target, const Expr& value, Equation::Timing timing) {
  add(model::equation(target, value, model.variables[target->access.variable].size, timing, owner->guard));
  model.equations.back().where = owner->where;
}

Expr Draft::computed(const Expr& value, const std::optional<Expr>& like) {
  Expr target = variable(like.value_or(value));
  assign(target, value, Equation::Timing::Continuous);
  return target;
}

}  // namespace orrery::passes
