#include "runtime/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "integrators/taylor.hpp"
#include "passes/slices.hpp"

namespace orrery::runtime {
namespace {

using model::Rule;
using syntax::Error;

constexpr double kDefaultSamples = 251;
constexpr double kFewestTiledSteps = 8;
constexpr double kFewestStepsForLayout = 32;
constexpr double kMostSteps = 1e15;
/// Below this tolerance the rule of order 8 needs less work than that of order 5, even if its steps are often
/// cut short.
constexpr double kTightTolerance = 1e-8;

bool is_positive(const model::Symbol& symbol) { return symbol.defined() && symbol.value > 0; }

bool is_small_and_smooth(const model::Model& model, const passes::Slices& slices) {
  using ir::Op;
  constexpr std::size_t kMostStates = 100;
  std::size_t states = 0;
  for (const model::State& state : model.states) states += std::max<std::size_t>(state.size, 1);
  bool has_corner = false;
  for (const ir::Assignment* equation : slices.stage) {
    visit(equation->value, [&](const ir::Expr& expr) {
      const Op op = expr->op;
      has_corner = has_corner || op == Op::Select || op == Op::Floor || op == Op::Abs || op == Op::Min ||
                   op == Op::Max;
    });
  }
  const bool is_interrupted =
      slices.may_disturb || !model.clocks.empty() || !model.conditions.empty() || !model.delays.empty();
  return states <= kMostStates && !model.is_replicated && !has_corner && !is_interrupted;
}

[[noreturn]] void refuse(const model::Model& model, const model::Symbol& symbol, const char* hint,
                         double number) {
  if (symbol.kind == model::Symbol::Kind::Array)
    throw Error(model.where, fmt::format("{} must be one number", symbol.name));
  throw Error(model.where,
              symbol.defined() ? fmt::format("{} is {:g}", symbol.name, symbol.value)
                               : fmt::format("{} is not set", symbol.name),
              fmt::format(fmt::runtime(hint), number));
}

/// `hint` may have a field for `number`.
inline void check(const model::Model& model, const model::Symbol& symbol, bool is_valid, const char* hint,
                  double number = 0) {
  if (!is_valid || !std::isfinite(symbol.value) || symbol.kind == model::Symbol::Kind::Array)
    refuse(model, symbol, hint, number);
}

void set_defaults(const model::Model& model, const Traits& traits, SystemVariables& system) {
  if (!system.time.defined()) system.time.set(traits.first_time());
  if (!system.samples.defined()) {
    const bool knows_steps = is_positive(system.span) && is_positive(system.step);
    system.samples.set(knows_steps ? std::clamp(model::whole(system.span.value / system.step.value) + 1, 2.0,
                                                kDefaultSamples)
                                   : kDefaultSamples);
  }
  check(model, system.samples, system.samples.value >= 1 && system.samples.value < kMostSteps,
        "NN is the number of sampling points, at least 1");
  if (!system.span.defined() && model.states.empty() && model.clocks.empty()) {
    system.span.set((model::whole(system.samples.value) - 1) *
                    (traits.is_timed && is_positive(system.step) ? system.step.value : 1));
  }
  check(model, system.span, system.span.defined() && system.span.value >= 0,
        "set TMAX to the length of the run before drun");
  check(model, system.time, true, "t is the time at which the run starts");
  check(model, system.step, true, "DT is the integration step");
  check(model, system.output_period, system.output_period.value >= 1,
        "output is taken at every MM-th sampling point");
}

Rule choose_rule(const model::Model& model, const Traits& traits, Rule rule, const SystemVariables& system) {
  if (model.states.empty()) return Rule::None;
  if (rule != Rule::Unset && rule != Rule::None) return rule;
  const bool wants_control = system.relative_tolerance.defined() || !system.step.defined();
  return wants_control && !traits.counts_steps && !traits.assigns_step ? Rule::Auto : Rule::Heun;
}

void choose_tolerances(const model::Model& model, const SystemVariables& system, Schedule& schedule) {
  const auto value_or = [](const model::Symbol& symbol, double otherwise) {
    return is_positive(symbol) ? symbol.value : otherwise;
  };
  check(model, system.relative_tolerance, system.relative_tolerance.value >= 0,
        "ERMAX is the relative tolerance");
  check(model, system.absolute_tolerance, system.absolute_tolerance.value >= 0,
        "ERABS is the absolute tolerance");
  schedule.relative_tolerance =
      std::max(value_or(system.relative_tolerance, is_named(schedule.rule) ? 1e-6 : 1e-3), kFinestTolerance);
  schedule.absolute_tolerance = value_or(system.absolute_tolerance, schedule.relative_tolerance / 1000);
}

void choose_step(const model::Model& model, const Traits& traits, SystemVariables& system,
                 Schedule& schedule) {
  model::Symbol& step = system.step;
  if (schedule.rule == Rule::None) {
    const bool follows_step = model.uses_delta_t && is_positive(step);
    schedule.step = follows_step ? step.value : schedule.interval;
    schedule.plan.step_may_change = follows_step && traits.assigns_step;

    return;
  }
  if (!is_named(schedule.rule) && !is_positive(step)) step.set(schedule.interval / 2);
  schedule.step = is_positive(step) ? step.value : 0;
  schedule.largest_step =
      is_positive(system.largest_step) ? system.largest_step.value : schedule.span / traits.fewest_steps();
  if (schedule.plan.is_adaptive() || schedule.span == 0) return;
  schedule.plan.step_may_change = traits.assigns_step && schedule.rule != Rule::Heun;
  check(model, step, step.value <= schedule.interval * (1 + 1e-9),
        "it must not exceed the sampling interval TMAX/(NN - 1) = {:g}; lower DT or NN", schedule.interval);
  check(model, step, schedule.span / step.value < kMostSteps, "the run would take too many steps");
}

/// A series gives way to the rule of order 8 later, if the model turns out not to suit it.
const integrators::Tableau* explicit_rule_for(const Traits& traits, double relative_tolerance) {
  if (relative_tolerance < kTightTolerance) return integrators::series_for(relative_tolerance);
  return integrators::tableau_of(traits.is_smooth ? Rule::Rk8 : Rule::Rk5);
}

void check_noise(const model::Model& model, const Schedule& schedule) {
  if (model.noises.empty()) return;
  if (schedule.plan.is_adaptive())
    throw Error(model.noise_place, "white() needs a fixed-step rule", "use irule 1, 2, 3 or 5");
  if (schedule.rule == Rule::Euler && passes::has_multiplicative_noise(model)) {
    throw Error(model.noise_place, "under Euler's rule, a factor on white() must not depend on the state",
                "use irule 1 or 3");
  }
}

}  // namespace

Traits::Traits(const model::Model& model) {
  const passes::Slices slices(model);
  is_timed = !model.states.empty() || !model.clocks.empty() || !model.delays.empty() || model.uses_delta_t;
  counts_steps = model.counts_steps || slices.has_recursion;
  is_smooth = is_small_and_smooth(model, slices);
  for (const model::Equation& equation : model.equations) {
    assigns_step = assigns_step || equation.variable() == model.signals.step;
    visit(equation.guard, [&](const ir::Expr& expr) {
      acts_at_samples =
          acts_at_samples || (expr->reads_memory() && expr->access.variable == model.signals.sampled);
    });
  }
  has_matrices = std::ranges::any_of(model.variables, &model::Variable::columns);
  has_samples = acts_at_samples || !model.outputs.empty() || !model.terminators.empty();
  for (const ir::Assignment* equation : slices.stage) {
    equation->for_each_read(
        [&](const ir::Node& node) { reads_time = reads_time || node.access.variable == model.signals.time; });
  }
}

Schedule make_schedule(const model::Model& model, const Traits& traits, model::Store& store) {
  SystemVariables system(store);
  Schedule schedule;
  schedule.rule = choose_rule(model, traits, store.rule, system);
  set_defaults(model, traits, system);
  schedule.start = system.time.value;
  schedule.last_sample = std::max(model::whole(system.samples.value) - 1, 1.0);
  schedule.span = system.samples.value < 2 && !traits.is_timed ? 0 : system.span.value;
  schedule.interval = schedule.span > 0 ? schedule.span / schedule.last_sample : 1;
  schedule.output_period = model::whole(system.output_period.value);
  choose_tolerances(model, system, schedule);

  integrators::Plan& plan = schedule.plan;
  const bool is_auto = schedule.rule == Rule::Auto;
  plan.tableau = is_auto ? explicit_rule_for(traits, schedule.relative_tolerance)
                         : integrators::tableau_of(schedule.rule);
  plan.implicit = is_auto || (plan.tableau == nullptr && schedule.rule != Rule::None);
  plan.switches_rule = is_auto;
  plan.named = is_named(schedule.rule);
  choose_step(model, traits, system, schedule);
  plan.samples_each_step = !plan.is_adaptive() && !plan.step_may_change && model.clocks.empty() &&
                           model.conditions.empty() &&
                           std::abs(schedule.step - schedule.interval) <= 1e-15 * schedule.step;
  if (plan.named && !traits.has_samples) schedule.last_sample = 1;
  plan.passes_samples = (plan.named || plan.implicit) && schedule.last_sample > 1;
  plan.may_tile = !plan.is_adaptive() && schedule.span > kFewestTiledSteps * schedule.step;
  plan.is_brief = is_brief(schedule, traits);
  check_noise(model, schedule);
  return schedule;
}

bool is_brief(const Schedule& schedule, const Traits& traits) {
  return traits.has_matrices && !schedule.plan.is_adaptive() &&
         schedule.span < kFewestStepsForLayout * schedule.step;
}

Schedule single_pass(double time) {
  return {.plan = {.samples_each_step = true, .is_brief = true},
          .start = time,
          .last_sample = 1,
          .interval = 1,
          .step = 1};
}

}  // namespace orrery::runtime
