#include "exchange/routines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/evaluator.hpp"

namespace orrery::exchange {
namespace {

using ir::Expr;
using ir::Op;
using Lifetime = model::Variable::Lifetime;
using Timing = model::Equation::Timing;

constexpr std::size_t kMostElements = 100'000;

model::Equation once(int variable, const Expr& value) {
  return model::equation(Expr::read(variable), value, 0, Timing::Once);
}

void check(const syntax::Block& block, const model::Model& model) {
  const auto refuse = [&](syntax::Location where, const std::string& reason, const std::string& hint) {
    throw syntax::Error(where, fmt::format("{} cannot be exported, because it {}", block.name, reason), hint);
  };
  for (const model::Equation& equation : model.equations) {
    if (equation.variable() == model.signals.stream)
      refuse(equation.where, "draws random numbers", "make the noise an input");
  }
  if (!model.delays.empty())
    refuse(model.delays[0].where, "uses `delayed`", "use Delay in an `every` section");
  for (const model::Variable& variable : model.variables) {
    if (variable.size > kMostElements)
      refuse(variable.where, fmt::format("has an array of more than {} elements", kMostElements), "");
  }
}

/// Every instant is a new one, so those tests go, and with them copies that only served the simulator.
void simplify(model::Model& model) {
  std::map<int, Expr> known = {{model.signals.fresh, 1.0}, {model.signals.stepped, 1.0}};
  ir::Rewriter rewriter([&](const Expr& expr) {
    const auto value = expr->reads_memory() ? known.find(expr->access.variable) : known.end();
    if (value != known.end()) return value->second;
    if (expr->kind != ir::Node::Kind::Apply) return expr;
    if (expr->op == Op::Or && expr->operands[0].is_true()) return expr->operands[0];
    const Expr& last = expr->operands.back();
    const bool is_indicator =
        last->op == Op::Select && last->operands[1].number() == 1 && last->operands[2].number() == 0;
    if (expr->op == Op::Less && expr->operands[0].number() == 0 && is_indicator) return last->operands[0];
    return Expr::apply(expr->op, expr->operands);
  });
  for (model::Equation& equation : model.equations) {
    for (Expr* part : {&equation.value, &equation.guard}) *part = rewriter(*part);
    const std::string& name = model.variables[equation.variable()].name;
    const bool is_copy =
        name.starts_with("delta_t#") && model.variables[equation.variable()].lifetime == Lifetime::Scratch;
    if (is_copy || (name.starts_with("advances#") && equation.value.number()))
      known[equation.variable()] = equation.value;
  }
}

/// Returns the variable that holds the time of the next tick.
int add_clocks(model::Model& model, std::vector<model::Equation>& equations, const model::Store& store) {
  const Expr time = Expr::read(model.signals.time);
  std::optional<Expr> earliest;
  for (const model::Clock& clock : model.clocks) {
    if (!(model::Evaluator(model, store)(clock.period, "the period", clock.where) > 0))
      throw syntax::Error(clock.where, "the period must be positive");
    const int ticks = model.add("ticks", Lifetime::Rewound);
    const Expr next = Expr::read(model.signals.start) + clock.from + Expr::read(ticks) * clock.period;
    const Expr slack = Routines::kSlack * min(Expr::read(model.signals.stride), clock.period);
    equations.push_back(once(clock.due, indicator(time + slack >= next)));
    equations.push_back(once(ticks, Expr::read(ticks) + Expr::read(clock.due)));
    earliest = earliest ? min(*earliest, next) : next;
  }
  const int next_tick = model.add("next_tick", Lifetime::Rewound);
  equations.push_back(once(next_tick, earliest.value_or(0.0)));
  return next_tick;
}

/// Whether a `when` may be set off by another section. An instant cannot be repeated if a Delay outside the
/// sections would advance again.
bool may_cascade(const model::Model& model) {
  bool counts_calls = false;
  for (const model::Equation& equation : model.equations) {
    equation.for_each_read([&](const ir::Node& node) {
      counts_calls = counts_calls || node.access.variable == model.signals.stepped;
    });
  }
  return !model.conditions.empty() && (!model.states.empty() || !counts_calls);
}

/// Returns the variable that counts the sections that an instant has run.
int count_sections(model::Model& model) {
  const int count = model.add("sections_run", Lifetime::Rewound);
  Expr sum = Expr::read(model.signals.fired);
  for (const model::Clock& clock : model.clocks) sum = sum + Expr::read(clock.due);
  model.equations.insert(model.equations.begin(), once(model.signals.fired, 0.0));
  model.equations.push_back(once(count, sum));
  return count;
}

}  // namespace

Routines::Routines(const syntax::Block& block, frontend::Workspace& workspace)
    : component(frontend::make_component(block, workspace)) {
  model::Model& model = component.model;
  const model::Signals& signals = model.signals;
  check(block, model);
  if (may_cascade(model)) sections_run = count_sections(model);
  simplify(model);

  std::vector<model::Equation> opening;
  const Expr time = Expr::read(signals.time);
  if (component.is_plain())
    opening.push_back(
        once(signals.time, select(model::is_set(signals.first), time, time + Expr::read(signals.stride))));
  if (!model.clocks.empty()) next_tick = add_clocks(model, opening, workspace);
  model.equations.insert(model.equations.begin(), opening.begin(), opening.end());
  model.equations.push_back(once(signals.first, 0.0));

  passes::Slice all;
  for (const model::Equation& equation : model.equations) {
    all.push_back(&equation);
    if (equation.timing == Timing::Continuous && !component.is_plain()) continuous.push_back(&equation);
  }
  is_used.resize(model.variables.size());
  for (const int output : component.outputs) is_used[output] = 1;
  for (const model::State& state : model.states) is_used[state.variable] = is_used[state.rate] = 1;
  continuous = passes::slice(continuous, is_used);
  if (!component.is_plain()) is_used[signals.time] = is_used[signals.first] = is_used[signals.stride] = 1;
  if (next_tick) is_used[*next_tick] = 1;
  if (sections_run) is_used[*sections_run] = 1;
  instant = passes::slice(all, is_used);
}

}  // namespace orrery::exchange
