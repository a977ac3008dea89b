#include "passes/switches/roles.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;
using Timing = Equation::Timing;

bool is_one_of(const Expr& expr, std::initializer_list<Op> ops) {
  return expr->kind == Node::Kind::Apply && std::ranges::count(ops, expr->op) > 0;
}

/// Visits each node within the argument of a switch, a corner or an exponential.
void visit_arguments(const Expr& value, const std::function<void(const Expr&)>& visitor) {
  std::vector<Expr> operands_first;
  visit(value, [&](const Expr& expr) { operands_first.push_back(expr); });
  std::unordered_set<const Node*> inside;
  for (const Expr& expr : std::views::reverse(operands_first)) {
    const bool is_inside = inside.contains(&expr.node());
    if (is_inside) visitor(expr);
    if (!is_inside && !is_one_of(expr, {Op::Less, Op::LessEqual, Op::Floor, Op::Min, Op::Max, Op::Exp}))
      continue;
    for (const Expr& operand : expr->operands) inside.insert(&operand.node());
  }
}

void mark_reads(const Expr& expr, std::vector<char>& marks) {
  visit(expr, [&](const Expr& part) {
    if (part->reads_memory()) marks[part->access.variable] = 1;
  });
}

void find_watched(const Model& model, const Slice& instant, SwitchRoles& roles) {
  const bool is_all = roles.scope == SwitchRoles::Scope::All;
  if (is_all) {
    for (const model::State& state : model.states) roles.to_rates[state.rate] = 1;
    for (const model::TransportDelay& delay : model.delays) roles.to_rates[delay.input] = 1;
    Slice to_others = instant;
    std::erase_if(to_others, [&](const ir::Assignment* equation) {
      return roles.from_assigned[equation->variable()] != 0;
    });
    slice(to_others, roles.to_rates);
    slice(instant, roles.to_assignments);
    roles.to_memories = Slices(model).recursive;
    slice(instant, roles.to_memories);
    std::ranges::transform(roles.to_rates, roles.to_assignments, roles.watched.begin(), std::logical_or());
    for (const int condition : model.terminators) roles.watched[condition] = 1;
  }
  for (const int condition : model.conditions) roles.watched[condition] = 1;
  // A guard that closed within a step would leave its conditions half searched, and stale values behind.
  for (const Equation& equation : model.equations) {
    const bool lasts =
        is_all && equation.timing == Timing::Continuous && model.variables[equation.variable()].is_named();
    if (lasts || roles.watched[equation.variable()] != 0) mark_reads(equation.guard, roles.watched);
  }
  if (is_all) slice(instant, roles.watched);
}

}  // namespace

SwitchRoles::SwitchRoles(const Model& model, Scope scope) : scope(scope) {
  resize(model.variables.size());
  for (const model::State& state : model.states) is_state[state.variable] = from_states[state.variable] = 1;
  Slice instant;
  std::vector<Equation> continuous;
  for (const Equation& equation : model.equations) {
    const int variable = equation.variable();
    if (equation.timing != Timing::Discrete) instant.push_back(&equation);
    if (equation.timing == Timing::Continuous) continuous.push_back(equation);
    if (from_states[variable] != 0)
      (equation.timing == Timing::Continuous ? from_assigned : from_jumping)[variable] = 1;
  }
  if (scope == Scope::All) to_assignments = from_assigned;
  find_watched(model, instant, *this);

  moving = from_states;
  moving[model.signals.time] = 1;
  for (const model::TransportDelay& delay : model.delays)
    moving[delay.output] = may_overrun[delay.output] = 1;
  for (std::vector<char>* marks : {&moving, &from_states, &from_assigned, &from_jumping})
    spread(continuous, *marks);
  from_corners = from_assigned;
  for (const Equation& equation : continuous) {
    if (watched[equation.variable()] == 0) continue;
    visit(equation.value, [&](const Expr& expr) {
      if (is_partial(expr) && moving[equation.variable()] != 0) from_partial[equation.variable()] = 1;
    });
    if (may_rest(equation.value)) from_corners[equation.variable()] = 1;
    if (may_turn(equation.value)) from_turning[equation.variable()] = 1;
    visit_arguments(equation.value, [&](const Expr& expr) {
      if (expr->reads_memory()) to_switches[expr->access.variable] = 1;
    });
  }
  spread(continuous, from_partial);
  slice(instant, to_switches);
}

bool SwitchRoles::may_rest(const Expr& value) const {
  bool found = reads_any(value, from_corners);
  visit(value, [&](const Expr& expr) {
    found = found || (is_one_of(expr, {Op::Min, Op::Max, Op::Abs}) && reads_any(expr, from_states));
  });
  return found;
}

bool SwitchRoles::may_turn(const Expr& value) const {
  std::unordered_set<const Node*> moves;
  const auto is_moving = [&](const Expr& operand) { return moves.contains(&operand.node()); };
  bool found = false;
  visit(value, [&](const Expr& expr) {
    const std::vector<Expr>& in = expr->operands;
    if (expr->reads_memory() && from_turning[expr->access.variable] != 0) found = true;
    if (!(expr->reads_memory() && moving[expr->access.variable] != 0) && std::ranges::none_of(in, is_moving))
      return;
    moves.insert(&expr.node());
    found = found || is_one_of(expr, {Op::Sin, Op::Cos, Op::Abs}) ||
            (is_one_of(expr, {Op::Multiply, Op::Fma}) && is_moving(in[0]) && is_moving(in[1]));
  });
  return found;
}

void SwitchRoles::resize(std::size_t variables) {
  for (std::vector<char>* marks : {&is_state, &watched, &to_rates, &to_assignments, &to_memories,
                                   &to_switches, &moving, &from_states, &from_assigned, &from_jumping,
                                   &from_corners, &from_turning, &from_partial, &from_ramps, &may_overrun})
    marks->resize(variables);
}

bool is_partial(const Expr& expr) {
  return is_one_of(expr, {Op::Sqrt, Op::Pow, Op::Log, Op::Log10, Op::Asin, Op::Acos});
}

bool has_in_argument(const Expr& value, std::initializer_list<Op> ops) {
  bool found = false;
  visit_arguments(value, [&](const Expr& expr) { found = found || is_one_of(expr, ops); });
  return found;
}

}  // namespace orrery::passes
