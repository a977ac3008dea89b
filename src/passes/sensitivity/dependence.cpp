#include "passes/sensitivity/dependence.hpp"

#include <unordered_set>

#include "passes/differentiate.hpp"

namespace orrery::passes {
namespace {

using Timing = Equation::Timing;

std::vector<int> reads_with_slopes(const Expr& value) {
  std::vector<int> variables;
  std::unordered_set<const ir::Node*> seen;
  for (std::vector open = {&value}; !open.empty();) {
    const Expr& expr = *open.back();
    open.pop_back();
    if (expr->type != ir::Type::Real || !seen.insert(&expr.node()).second) continue;
    if (expr->kind == ir::Node::Kind::Read) variables.push_back(variable_of(expr));
    if (expr->kind != ir::Node::Kind::Apply || expr->op == ir::Op::Floor) continue;
    for (const Expr& operand : expr->operands) open.push_back(&operand);
  }
  return variables;
}

}  // namespace

Dependence::Dependence(const Model& model) : model_(model) {
  for (const model::State& state : model.states) link(state.variable, state.rate);
}

void Dependence::link(int effect, int cause) {
  links_.push_back(model::equation(Expr::read(effect), Expr::read(cause), 0, Timing::Continuous));
}

Dependence Dependence::through_reads(const Model& model, const Switching& switching, int first_added) {
  Dependence result(model);
  for (const Equation& equation : model.equations) {
    const bool is_latch = equation.timing == Timing::Latched && equation.variable() >= first_added;
    if (!is_latch && equation.timing != Timing::Review) result.links_.push_back(equation);
  }
  for (const Switch& s : switching.switches) result.link(variable_of(s.mode), variable_of(s.argument));
  for (const model::TransportDelay& delay : model.delays) {
    for (const int cause : {delay.input, delay.duration, delay.initial}) result.link(delay.output, cause);
  }
  return result;
}

Dependence Dependence::through_slopes(const Model& model) {
  Dependence result(model);
  for (const Equation& equation : model.equations) {
    if (!is_differentiated(equation)) continue;
    for (const int cause : reads_with_slopes(equation.value)) result.link(equation.variable(), cause);
  }
  return result;
}

bool is_differentiated(const Equation& equation) {
  if (equation.timing == Timing::Review) return equation.value->kind == ir::Node::Kind::Read;
  return equation.timing != Timing::Latched && carries_tangent(equation);
}

Marks results_of(const Model& model) {
  Marks results;
  for (const model::Sensitivity& wanted : model.sensitivities) results.add(wanted.result);
  return results;
}

Marks goals_of(const Model& model) {
  Marks goals = results_of(model);
  goals.add(model.signals.stop);
  for (const int condition : model.conditions) goals.add(condition);
  return goals;
}

}  // namespace orrery::passes
