#include "model/limited_states.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace orrery::model {
namespace {

using ir::Op;
using Timing = Equation::Timing;

bool is_limit_on(const Expr& value, const Expr& target) {
  if (value->kind != ir::Node::Kind::Apply || (value->op != Op::Min && value->op != Op::Max)) return false;
  return std::ranges::any_of(value->operands, [&](const Expr& operand) {
    return ir::same_element(operand.node(), target.node()) || is_limit_on(operand, target);
  });
}

bool limits_a_state(const Model& model, const Equation& equation) {
  if (equation.timing != Timing::Continuous || !equation.guard.is_true() || equation.extents[1] != 1 ||
      !equation.target->operands.empty() || !is_limit_on(equation.value, equation.target))
    return false;
  const ir::Footprint limited(equation.target.node(), equation.extents);
  return std::ranges::any_of(model.states, [&](const State& state) {
    return state.variable == limited.variable && state.offset < limited.end &&
           limited.begin < state.offset + std::max(static_cast<std::int64_t>(state.size), std::int64_t{1});
  });
}

/// Where `value` stops following `target`: above it if `side` is Op::Min, and below it for Op::Max.
std::optional<Expr> bound_of(const Expr& value, const Expr& target, Op side) {
  if (ir::same_element(value.node(), target.node())) return std::nullopt;
  if (!is_limit_on(value, target)) return value;
  const std::optional<Expr> first = bound_of(value->operands[0], target, side);
  const std::optional<Expr> second = bound_of(value->operands[1], target, side);
  if (first && second) return Expr::apply(value->op, {*first, *second});
  if (value->op != side) return std::nullopt;
  return first ? first : second;
}

void add_limits(Model& model, const Equation& limiter) {
  const auto define = [&](const Expr& value) {
    const auto size = static_cast<std::size_t>(limiter.is_scalar() ? 0 : limiter.extents[0]);
    const int variable = model.add("limit", Variable::Lifetime::Run, size);
    model.variables[variable].where = limiter.where;
    model.equations.push_back(equation(model.whole(variable), value, size, Timing::Continuous));
    model.equations.back().where = limiter.where;
    return variable;
  };
  for (const Op side : {Op::Min, Op::Max}) {
    const std::optional<Expr> bound = bound_of(limiter.value, limiter.target, side);
    if (!bound) continue;
    const Expr overshoot = side == Op::Min ? limiter.target - *bound : *bound - limiter.target;
    model.limits.push_back({define(*bound), define(overshoot)});
  }
}

}  // namespace

void watch_limits(Model& model) {
  for (const Equation& equation : std::exchange(model.equations, {})) {
    if (limits_a_state(model, equation)) add_limits(model, equation);
    model.equations.push_back(equation);
  }
}

}  // namespace orrery::model
