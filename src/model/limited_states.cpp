#include "model/limited_states.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace orrery::model {
namespace {

using Timing = Equation::Timing;

/// Each element's event stops all the others, so the work would grow with the square of their number.
constexpr std::int64_t kMostElements = 100;

bool is_limit_on(const Expr& value, const Expr& target) {
  if (value->kind != ir::Node::Kind::Apply || (value->op != ir::Op::Min && value->op != ir::Op::Max))
    return false;
  return std::ranges::any_of(value->operands, [&](const Expr& operand) {
    return ir::same_element(operand.node(), target.node()) || is_limit_on(operand, target);
  });
}

/// Watches the elements that `limit` limits and `state` integrates. What reads their rates goes in `last`.
void watch_limit(Model& model, const Equation& limit, const State& state, std::vector<Equation>& last) {
  const ir::Footprint limited(limit.target.node(), limit.extents);
  const auto offset = static_cast<std::int64_t>(state.offset);
  const std::int64_t begin = std::max(limited.begin, offset);
  const std::int64_t end = std::min(limited.end, offset + std::max<std::int64_t>(state.size, 1));
  if (state.variable != limited.variable || begin >= end || limit.extents[0] > kMostElements) return;

  const auto define = [&](std::vector<Equation>& list, const Expr& value, std::size_t count, Timing timing) {
    const int variable = model.add("limit", Variable::Lifetime::Run, count);
    model.variables[variable].where = limit.where;
    list.push_back(equation(model.whole(variable), value, count, timing));
    list.back().where = limit.where;
    return variable;
  };
  const auto size = static_cast<std::size_t>(end - begin > 1 ? end - begin : 0);
  const auto shared_part = [&](int variable, std::int64_t first) {
    return Expr::read({.variable = variable, .offset = begin - first, .strides = {size > 0 ? 1 : 0, 0}});
  };
  const int excesses = define(model.equations, limit.target - limit.value,
                              limit.is_scalar() ? 0 : limit.extents[0], Timing::Continuous);
  const Expr excess = shared_part(excesses, limited.begin);
  const Expr tolerance = Expr::read(model.signals.tolerance);
  const Expr inward = shared_part(state.rate, offset) * select(excess > 0.0, -1.0, 1.0);
  // Positive once the state is beyond the limit and on its way back. Within the limit it is flat, and quick
  // to search.
  const Expr returning = select(equal(excess, 0.0), -tolerance,
                                min(abs(excess) - tolerance, inward * Expr::read(model.signals.span)));
  model.watches.push_back({define(last, returning, size, Timing::Continuous),
                           define(last, -std::numeric_limits<double>::infinity(), size, Timing::Latched),
                           define(last, 0.0, size, Timing::Latched)});
}

}  // namespace

void watch_limits(Model& model) {
  std::vector<Equation> last;
  for (const Equation& equation : std::exchange(model.equations, {})) {
    if (equation.timing == Timing::Continuous && equation.guard.is_true() && equation.extents[1] == 1 &&
        equation.target->operands.empty() && is_limit_on(equation.value, equation.target)) {
      for (const State& state : model.states) watch_limit(model, equation, state, last);
    }
    model.equations.push_back(equation);
  }
  model.equations.insert(model.equations.end(), last.begin(), last.end());
}

}  // namespace orrery::model
