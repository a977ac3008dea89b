#include "passes/limited_states.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using Timing = Equation::Timing;

/// Beyond any limit, and yet far from overflowing.
constexpr double kFar = 1e100;
/// Of the equations that a state may pass through on its way back into itself.
constexpr int kMostLinks = 4;

bool is_plain(const Equation& equation) {
  return equation.timing == Timing::Continuous && equation.guard.is_true() && !equation.reduction &&
         !equation.in_order && !equation.repeat_while && equation.target->operands.empty() &&
         equation.is_watched;
}

/// Gives a new variable, of the shape of `limiter`, a value.
Equation definition_like(Model& model, Equation limiter, const Expr& value) {
  const auto [rows, columns] = limiter.extents;
  const int variable = model.add("limit", Variable::Lifetime::Run, limiter.is_scalar() ? 0 : rows * columns);
  model.variables[variable].where = limiter.where;
  limiter.target =
      Expr::read({.variable = variable, .strides = {rows > 1 ? columns : 0, columns > 1 ? 1 : 0}});
  limiter.value = value;

  return limiter;
}

/// What the continuous part computes from the states that it assigns.
std::vector<char> from_assigned_states(const Model& model, std::vector<Equation> equations) {
  std::erase_if(equations, [](const Equation& equation) { return equation.timing == Timing::Discrete; });
  std::vector<char> is_assigned(model.variables.size());
  std::vector<char> marks = is_assigned;
  for (const Equation& equation : equations) is_assigned[equation.variable()] = 1;
  for (const model::State& state : model.states) marks[state.variable] = is_assigned[state.variable];
  spread(equations, marks);
  return marks;
}

std::vector<char> read_before_assignment(const Model& model, const std::vector<char>& is_state) {
  std::vector<char> is_read(is_state.size());
  std::vector<char> found = is_read;
  for (const Equation& equation : model.equations) {
    if (equation.timing == Timing::Discrete) continue;
    const int target = equation.variable();
    if (is_state[target] != 0 && is_read[target] != 0) found[target] = 1;
    equation.for_each_read([&](const ir::Node& node) {
      if (node.access.variable != target) is_read[node.access.variable] = 1;
    });
  }
  return found;
}

bool is_switch(const Expr& expr) {
  return expr->kind == ir::Node::Kind::Apply && (expr->type == ir::Type::Bool || expr->op == ir::Op::Floor);
}

/// Adds to `marks` what the continuous part computes from them, or from a node that `matches`.
std::vector<char> following(const Model& model, std::vector<char> marks,
                            const std::function<bool(const Expr&)>& matches) {
  std::vector<Equation> instant = model.equations;
  std::erase_if(instant, [](const Equation& equation) { return equation.timing == Timing::Discrete; });
  for (const Equation& equation : instant) {
    visit(equation.value,
          [&](const Expr& expr) { marks[equation.variable()] |= static_cast<char>(matches(expr)); });
  }
  spread(instant, marks);
  return marks;
}

/// What must not be computed ahead of its place: what counts its evaluations, and what a switch or a
/// reflection of an assigned state decides, since the equations above may look at the value before the jump.
std::vector<char> fixed_in_place(const Model& model) {
  std::vector<char> runs_once = Slices(model).recursive;
  for (const model::TransportDelay& delay : model.delays) runs_once[delay.output] = 1;
  for (const Equation& equation : model.equations) {
    if (equation.timing == Timing::Latched || equation.timing == Timing::Once)
      runs_once[equation.variable()] = 1;
  }
  const std::vector<char> from_assigned = from_assigned_states(model, model.equations);
  return following(model, std::move(runs_once), [&](const Expr& expr) {
    return (is_switch(expr) || expr->op == ir::Op::Abs) && reads_any(expr, from_assigned);
  });
}

class LimitFinder {
 public:
  LimitFinder(Model& model, const std::vector<Equation>& equations)
      : model_(model), states_(model.variables.size()), writers_(states_.size()) {
    for (const model::State& state : model.states) states_[state.variable].push_back(&state);
    from_assigned_ = from_assigned_states(model, equations);
  }

  void add(const Equation& equation) {
    const bool may_limit = is_plain(equation) && assigns_state(equation) && !is_redundant(equation);
    if (may_limit && rescales(equation)) {
      const int change = define(equation, equation.target - equation.value)->access.variable;
      model_.extrema.push_back(
          {model::Extremum::Kind::Rescaling, change, define(equation, equation.target)->access.variable});
    }
    std::vector<Expr> bounds;
    for (const double side : {1.0, -1.0}) {
      if (!may_limit) break;
      const Expr bound = far_out(equation.value, equation, side, kMostLinks);
      if (bound.is(equation.value) || std::abs(bound.number().value_or(0)) > std::sqrt(kFar)) continue;
      bounds.push_back(define(equation, bound));
      const Expr overshoot = define(equation, side * (equation.target - bounds.back()));
      model_.extrema.push_back(
          {model::Extremum::Kind::Limit, overshoot->access.variable, bounds.back()->access.variable});
    }
    from_assigned_.resize(model_.variables.size());
    model_.equations.push_back(equation);
    writers_[equation.variable()] = &equation;
    // This changes no value. It tells the Jacobian that a state on its limit is held there.
    for (const Expr& bound : bounds)
      model_.equations.emplace_back(equation).value =
          select(equal(equation.target, bound), bound, equation.target);
  }

 private:
  [[nodiscard]] bool assigns_state(const Equation& equation) const {
    const ir::Footprint assigned(equation.target.node(), equation.extents);
    return std::ranges::any_of(states_[assigned.variable], [&](const model::State* state) {
      return state->offset < assigned.end &&
             assigned.begin <
                 state->offset + std::max(static_cast<std::int64_t>(state->size), std::int64_t{1});
    });
  }

  /// Whether it multiplies or divides a state by what follows from such states.
  [[nodiscard]] bool rescales(const Equation& equation) const {
    const Expr& value = equation.value;
    if (value->kind != ir::Node::Kind::Apply ||
        (value->op != ir::Op::Multiply && value->op != ir::Op::Divide))
      return false;
    const auto is_state = [&](const Expr& operand) {
      return ir::same_element(operand.node(), equation.target.node());
    };
    const Expr& factor = value->operands[is_state(value->operands[0]) ? 1 : 0];
    return std::ranges::any_of(value->operands, is_state) && factor->op != ir::Op::Select &&
           reads_any(factor, from_assigned_);
  }

  /// A limiter that was repeated at the top has nothing left to do in its own place, unless its bound may
  /// have changed since.
  bool is_redundant(const Equation& equation) {
    const auto [entry, is_new] = limiters_.try_emplace(&equation.target.node(), equation.where);
    bool reads_result = false;
    equation.for_each_read([&](const ir::Node& node) {
      const int variable = node.access.variable;
      reads_result = reads_result || (variable != equation.variable() && writers_[variable] != nullptr);
    });
    return !is_new && !reads_result && entry->second.line == equation.where.line &&
           entry->second.column == equation.where.column;
  }

  /// `value` if the state were far out on one side. For a limiter, however it is written, that is the bound.
  /// For anything else it is some other number, which at worst shortens the steps at which the state turns.
  [[nodiscard]] Expr far_out(const Expr& value, const Equation& limiter, double side, int links) const {
    return ir::Rewriter([&](const Expr& expr) -> Expr {
      if (expr->kind != ir::Node::Kind::Read) return expr;
      if (ir::same_element(expr.node(), limiter.target.node())) return side * kFar;
      const Equation* writer = writers_[expr->access.variable];
      if (links == 0 || writer == nullptr || !is_plain(*writer) || writer->extents != limiter.extents ||
          !ir::same_element(expr.node(), writer->target.node()))
        return expr;
      const Expr replaced = far_out(writer->value, limiter, side, links - 1);
      return replaced.is(writer->value) ? expr : replaced;
    })(value);
  }

  Expr define(const Equation& limiter, const Expr& value) {
    return model_.equations.emplace_back(definition_like(model_, limiter, value)).target;
  }

  Model& model_;
  std::vector<std::vector<const model::State*>> states_;  ///< By variable
  std::vector<const Equation*> writers_;                  ///< The latest of each variable
  std::map<const ir::Node*, syntax::Location> limiters_;  ///< By target
  std::vector<char> from_assigned_;
};

}  // namespace

void assign_states_first(Model& model) {
  std::vector<char> is_state(model.variables.size());
  for (const model::State& state : model.states) is_state[state.variable] = 1;
  std::vector<char> wanted = read_before_assignment(model, is_state);
  if (std::ranges::count(wanted, 1) == 0) return;
  const std::vector<char> is_fixed = fixed_in_place(model);
  std::ranges::transform(wanted, is_fixed, wanted.begin(),
                         [](char is_read, char stays) { return is_read & ~stays; });
  slice(Slices(model).instant, wanted);

  const std::vector<char> is_switched = following(model, std::vector<char>(is_state.size()), is_switch);
  std::vector<Equation> first;
  for (const Equation& equation : model.equations) {
    if (equation.timing == Timing::Discrete || wanted[equation.variable()] == 0) continue;
    if (is_state[equation.variable()] == 0 || is_switched[equation.variable()] != 0 || equation.reduction) {
      first.push_back(equation);
      continue;
    }
    // A trace of the overshoot stays, for what asks whether the state has passed a plain limit.
    const Expr& state = equation.target;
    first.push_back(definition_like(model, equation, state));
    const Expr raw = first.back().target;
    first.push_back(equation);
    Equation& trace = first.emplace_back(equation);
    trace.value =
        fma(indicator(raw > state) - indicator(raw < state), fma(abs(state), 0x1p-50, 1 / kFar), state);
    trace.is_watched = false;
  }
  model.equations.insert(model.equations.begin(), first.begin(), first.end());
}

void monitor_limits(Model& model) {
  const std::vector<Equation> equations = std::exchange(model.equations, {});
  LimitFinder finder(model, equations);
  for (const Equation& equation : equations) finder.add(equation);
}

}  // namespace orrery::passes
