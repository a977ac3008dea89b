#include "analysis/frequency/clocking.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/state_form.hpp"
#include "model/evaluator.hpp"
#include "passes/marks.hpp"

namespace orrery::analysis {
namespace {

using ir::Expr;
using model::Equation;
using Lifetime = model::Variable::Lifetime;
using Timing = Equation::Timing;

bool reads(const Expr& expr, int variable) {
  passes::Marks marks;
  marks.add(variable);
  return marks.is_read_by(expr);
}

/// A ring is `target = select(back > 0, ring[position - back], input)` and `ring[position] = input`.
void replace_ring(model::Model& model, const model::Ring& ring, const runtime::Schedule& schedule) {
  const auto fill = std::ranges::find_if(
      model.equations, [&](const Equation& equation) { return reads(equation.target, ring.position); });
  if (model.states.empty()) {
    throw syntax::Error(fill->where, "`bode` takes this kind of delay only among differential equations",
                        "put Delay blocks in its place");
  }
  Equation& lookup = fill[-1];
  const ir::Operands parts = lookup.value->operands;
  const Expr back = parts[0]->operands[parts[0]->operands[0].number() ? 1 : 0];
  const model::TransportDelay delay{.input = model.add("lag", Lifetime::Run),
                                    .duration = model.add("lag", Lifetime::Run),
                                    .output = model.add("lag", Lifetime::Run),
                                    .where = fill->where};
  model.delays.push_back(delay);
  const Expr sample = Expr::read(model.add("sample", Lifetime::Kept));
  const double interval = reads(fill->guard, model.signals.sampled) ? schedule.interval : schedule.step;
  Equation& advance = fill[1];
  advance.target = Expr::read(delay.duration);
  advance.value = back * interval;
  fill->target = sample;
  lookup.value = Expr::read(delay.output);
  if (fill->timing == Timing::Discrete) {
    lookup.value = select(parts[0], lookup.value, parts[2]);
  } else {
    for (Equation& equation : model.equations) {
      if (!equation.guard.is(fill->guard) || &equation == &*fill) continue;
      equation.guard = Expr::truth(true);
      equation.timing = Timing::Continuous;
    }
    fill->timing = Timing::Discrete;
  }
  model.equations.push_back(model::equation(Expr::read(delay.input), sample, 0, Timing::Continuous));
}

}  // namespace

Subject on_clocks(Subject subject) {
  model::Model& model = subject.model;
  const model::Signals signals = model.signals;
  if (model.sample_counts.empty() && model.rings.empty() && !model.counts_steps && !model.states.empty())
    return subject;
  const runtime::Schedule schedule = schedule_of(subject);
  for (const model::Ring& ring : std::exchange(model.rings, {})) replace_ring(model, ring, schedule);

  const auto add_clock = [&](double period, double from) {
    const int due = model.add("due", Lifetime::Run);
    model.clocks.push_back({period, from, due, subject.where});
    return Expr::read(due);
  };
  std::map<int, Expr> stand_ins = {{signals.interval, schedule.interval}};
  model::Evaluator evaluate(model, subject.context.store);
  double samples = 1;
  for (const Equation& equation : model.equations) {
    if (purpose_of(model.variables[equation.variable()]) != "samples") continue;
    // The counter is `select(count + 1 < period, count + 1, 0)`, and its section runs when it is 0.
    const Expr period = equation.value->operands[0]->operands[1];
    const auto setting = std::ranges::find_if(model.settings, [&](const model::Setting& one) {
      return one.variable >= 0 && reads(period, one.variable);
    });
    samples *= setting != model.settings.end() ? evaluate(*setting) : period.number().value_or(1);
    stand_ins[equation.variable()] =
        1.0 - add_clock(samples * schedule.interval, (samples - 1) * schedule.interval);
  }
  std::erase_if(model.equations,
                [&](const Equation& equation) { return stand_ins.contains(equation.variable()); });
  if (!model.states.empty()) stand_ins[signals.stepped] = add_clock(schedule.step, 0);
  stand_ins[signals.sampled] = add_clock(schedule.interval, 0);

  ir::Rewriter rewriter([&](const Expr& expr) {
    const auto found = expr->reads_memory() ? stand_ins.find(expr->access.variable) : stand_ins.end();
    return found != stand_ins.end() ? found->second : expr;
  });
  for (Equation& equation : model.equations) {
    if (equation.timing == Timing::Discrete) equation.guard = rewriter(equation.guard);
    equation.value = rewriter(equation.value);
  }
  return subject;
}

}  // namespace orrery::analysis
