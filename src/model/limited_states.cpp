#include "model/limited_states.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/passes.hpp"

namespace orrery::model {
namespace {

using Timing = Equation::Timing;

/// Beyond any limit, and yet far from overflowing.
constexpr double kFar = 1e100;
/// Of the equations that a state may pass through on its way back into itself.
constexpr int kMostLinks = 4;

bool is_plain(const Equation& equation) {
  return equation.timing == Timing::Continuous && equation.guard.is_true() && !equation.reduction &&
         !equation.in_order && !equation.repeat_while && equation.target->operands.empty();
}

class LimitFinder {
 public:
  explicit LimitFinder(Model& model)
      : model_(model), states_(model.variables.size()), writers_(states_.size()) {
    for (const State& state : model.states) states_[state.variable].push_back(&state);
  }

  void add(const Equation& equation) {
    const bool may_limit = is_plain(equation) && assigns_state(equation) && !is_redundant(equation);
    std::vector<Expr> bounds;
    for (const double side : {1.0, -1.0}) {
      if (!may_limit) break;
      const Expr bound = far_out(equation.value, equation, side, kMostLinks);
      if (bound.is(equation.value) || std::abs(bound.number().value_or(0)) > std::sqrt(kFar)) continue;
      bounds.push_back(define(equation, bound));
      const Expr overshoot = define(equation, side * (equation.target - bounds.back()));
      model_.turns.push_back({Turn::Kind::Limit, overshoot->access.variable, bounds.back()->access.variable});
    }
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
    return std::ranges::any_of(states_[assigned.variable], [&](const State* state) {
      return state->offset < assigned.end &&
             assigned.begin <
                 state->offset + std::max(static_cast<std::int64_t>(state->size), std::int64_t{1});
    });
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
    const auto [rows, columns] = limiter.extents;
    const int variable =
        model_.add("limit", Variable::Lifetime::Run, limiter.is_scalar() ? 0 : rows * columns);
    model_.variables[variable].where = limiter.where;
    Equation& definition = model_.equations.emplace_back(limiter);
    definition.target =
        Expr::read({.variable = variable, .strides = {rows > 1 ? columns : 0, columns > 1 ? 1 : 0}});
    definition.value = value;
    return definition.target;
  }

  Model& model_;
  std::vector<std::vector<const State*>> states_;         ///< By variable
  std::vector<const Equation*> writers_;                  ///< The latest of each variable
  std::map<const ir::Node*, syntax::Location> limiters_;  ///< By target
};

}  // namespace

void assign_states_first(Model& model) {
  std::vector<char> is_state(model.variables.size());
  std::vector<char> is_read = is_state;
  std::vector<char> wanted = is_state;
  for (const State& state : model.states) is_state[state.variable] = 1;
  Pass instant;
  for (const Equation& equation : model.equations) {
    if (equation.timing == Timing::Discrete) continue;
    instant.push_back(&equation);
    const int target = equation.variable();
    if (equation.timing == Timing::Continuous && is_state[target] != 0 && is_read[target] != 0)
      wanted[target] = 1;
    equation.for_each_read([&](const ir::Node& node) {
      if (node.access.variable != target) is_read[node.access.variable] = 1;
    });
  }
  if (std::ranges::count(wanted, 1) == 0) return;
  slice(instant, wanted);
  std::vector<char> runs_once = Passes(model).recursive;
  for (const Lag& lag : model.lags) runs_once[lag.output] = 1;
  std::vector<Equation> first;
  for (const Equation& equation : model.equations) {
    if (equation.timing == Timing::Discrete || wanted[equation.variable()] == 0) continue;
    if (equation.timing != Timing::Continuous || runs_once[equation.variable()] != 0) return;
    first.push_back(equation);
  }
  model.equations.insert(model.equations.begin(), first.begin(), first.end());
}

void watch_limits(Model& model) {
  const std::vector<Equation> equations = std::exchange(model.equations, {});
  LimitFinder finder(model);
  for (const Equation& equation : equations) finder.add(equation);
}

}  // namespace orrery::model
