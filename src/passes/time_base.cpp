#include "passes/time_base.hpp"

namespace orrery::passes {

void clock_steps(Model& model, bool takes_over) {
  const model::Signals& s = model.signals;
  const Expr period = abs(Expr::read(s.step));
  model.counts_steps = false;
  const int due = model.add("due", Variable::Lifetime::Scratch);
  model.clocks.push_back({period, 0.0, due, model.where});
  Expr ends_step = model::is_set(due) || Expr::read(s.time) >= Expr::read(s.start) + Expr::read(s.span);
  if (!takes_over) ends_step = ends_step || model::is_set(s.first);
  model.equations.insert(model.equations.begin(), model::equation(Expr::read(s.stepped), indicator(ends_step),
                                                                  0, Equation::Timing::Once));
}

void keep_nominal_step(Model& model) { model.signals.step = model.add("own_step", Variable::Lifetime::Run); }

void reverse_time(Model& model) {
  std::vector<char> is_negated(model.variables.size());
  for (const int signal : {model.signals.time, model.signals.start, model.signals.span})
    is_negated[signal] = 1;
  for (const model::State& state : model.states) is_negated[state.rate] = 1;
  model.rewrite(ir::Rewriter([&](const Expr& expr) {
    return expr->kind == ir::Node::Kind::Read && is_negated[expr->access.variable] != 0 ? 0.0 - expr : expr;
  }));
  for (Equation& equation : model.equations) {
    if (equation.target->kind == ir::Node::Kind::Read) continue;
    equation.target = Expr(equation.target->operands[equation.target->operands.size() - 1]);
    equation.value = -equation.value;
  }
}

}  // namespace orrery::passes
