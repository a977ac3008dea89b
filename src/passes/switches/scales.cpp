#include "passes/switches/scales.hpp"

#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;

/// About how much a ramp magnifies the rounding of its argument.
constexpr double kRampGain = 1e8;

}  // namespace

void Scales::note_last_equation() {
  definitions_[model_.equations.back().variable()].push_back(model_.equations.size() - 1);
}

void Scales::note_ramp(const Expr& ramp, const Expr& height) {
  ramps_.try_emplace(&ramp.node(), Ramp{ramp, height});
}

std::vector<const Equation*> Scales::definitions_of(const Expr& read) const {
  std::vector<const Equation*> found;
  const auto places = definitions_.find(read->access.variable);
  if (places == definitions_.end()) return found;
  for (const std::size_t place : places->second) {
    const Equation& equation = model_.equations[place];
    if (same_element(equation.target.node(), read.node())) found.push_back(&equation);
  }
  return found;
}

Expr Scales::magnitude(const Expr& x, const Equation& owner, int depth) const {
  const std::vector<Expr>& in = x->operands;
  const auto of = [&](const Expr& part) { return magnitude(part, owner, depth - 1); };
  if (depth > 0 && x->kind == Node::Kind::Read) {
    for (const Equation* definition : definitions_of(x)) {
      if (definition->reduction) continue;
      return definition->extents == owner.extents ? of(definition->value) : abs(x);
    }
  }
  if (const auto ramp = ramps_.find(&x.node()); ramp != ramps_.end())
    return max(abs(x), kRampGain * ramp->second.height);
  if (depth == 0 || x->kind != Node::Kind::Apply) return abs(x);
  switch (x->op) {
    case Op::Add:
    case Op::Subtract:
      if (in[0].number() == 0.0) return of(in[1]);
      if (in[1].number() == 0.0) return of(in[0]);
      return max(of(in[0]), of(in[1]));
    case Op::Abs:
    case Op::Negate: return of(in[0]);
    case Op::Select: {
      const bool is_held_abs = in[2]->op == Op::Negate && in[2]->operands[0].is(in[1]);
      return is_held_abs ? of(in[1]) : abs(x);
    }
    case Op::Fma: return max(of(in[0]) * of(in[1]), of(in[2]));
    case Op::Multiply: return of(in[0]) * of(in[1]);
    case Op::Divide: return of(in[0]) / abs(in[1]);
    default: return abs(x);
  }
}

Expr Scales::gain(const Expr& x, int depth) const {
  if (!reads_any(x, from_states_)) return 0.0;
  if (depth == 0) return 1.0;
  if (x->kind == Node::Kind::Read) {
    std::vector<const Equation*> found = definitions_of(x);
    std::erase_if(found, [](const Equation* definition) { return !definition->is_scalar(); });
    return !found.empty() && found.back()->guard.is_true() ? gain(found.back()->value, depth - 1) : 1.0;
  }
  if (x->kind != Node::Kind::Apply) return 1.0;
  const std::vector<Expr>& in = x->operands;
  const auto of = [&](int i) { return gain(in[i], depth - 1); };
  const auto of_product = [&] {
    if (!reads_any(in[0], moving_)) return abs(in[0]) * of(1);
    return reads_any(in[1], moving_) ? 1.0 : abs(in[1]) * of(0);
  };
  switch (x->op) {
    case Op::Negate: return of(0);
    case Op::Add:
    case Op::Subtract: return of(0) + of(1);
    case Op::Multiply: return of_product();
    case Op::Fma: return of_product() + of(2);
    case Op::Divide: return reads_any(in[1], moving_) ? 1.0 : of(0) / abs(in[1]);
    default: return 1.0;
  }
}

}  // namespace orrery::passes
