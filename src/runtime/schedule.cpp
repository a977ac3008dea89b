#include "runtime/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "integrators/taylor.hpp"
#include "passes/hybrid/memories.hpp"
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
/// For the parts of a divided step, unless ERMAX is set. With noise, only the law of the result matters.
constexpr double kToleranceOfParts = 1e-5;
constexpr double kToleranceOfNoisyParts = 2e-3;

using Check = integrators::Plan::Check;

bool is_positive(const model::Symbol& symbol) { return symbol.defined() && symbol.value > 0; }

/// The length of the step that the program sets, or 0. It may have the sign of a negative TMAX.
double given_step(const SystemVariables& system) {
  if (!system.step.defined()) return 0;
  return system.span.value < 0 ? std::abs(system.step.value) : std::max(system.step.value, 0.0);
}

/// By variable: whether the motion depends on it, at any remove.
std::vector<char> feeders_of_states(const model::Model& model) {
  std::vector<char> feeds(model.variables.size());
  for (const model::State& state : model.states) feeds[state.rate] = feeds[state.variable] = 1;
  passes::Slice all;
  for (const model::Equation& equation : model.equations) all.push_back(&equation);
  passes::slice(all, feeds);
  return feeds;
}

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
    const double span = system.span.defined() ? std::abs(system.span.value) : 0;
    const double step = given_step(system);
    system.samples.set(span > 0 && step > 0 ? std::clamp(model::whole(span / step) + 1, 2.0, kDefaultSamples)
                                            : kDefaultSamples);
  }
  check(model, system.samples, system.samples.value >= 1 && system.samples.value < kMostSteps,
        "NN is the number of sampling points, at least 1");
  if (!system.span.defined() && model.states.empty() && model.clocks.empty()) {
    system.span.set((model::whole(system.samples.value) - 1) *
                    (traits.is_timed && is_positive(system.step) ? system.step.value : 1));
  }
  check(model, system.span, system.span.defined() && (system.span.value >= 0 || !model.states.empty()),
        "set TMAX to the length of the run before drun");
  check(model, system.time, true, "t is the time at which the run starts");
  check(model, system.step, true, "DT is the integration step");
  check(model, system.output_period, system.output_period.value >= 1,
        "output is taken at every MM-th sampling point");
}

/// Only a numbered rule takes a step that nothing checks.
void choose_rule(const model::Model& model, const Traits& traits, const SystemVariables& system,
                 Schedule& schedule) {
  if (model.states.empty()) return;
  schedule.rule = system.store.rule;
  schedule.reason = "irule asks for it";
  if (schedule.rule != Rule::Unset && schedule.rule != Rule::None) return;

  integrators::Plan& plan = schedule.plan;
  const bool has_tolerance = system.relative_tolerance.defined();
  const bool wants_control = has_tolerance || !system.step.defined();
  const char* obstacle = traits.has_noise      ? "no irule, and noise needs a fixed DT"
                         : traits.needs_stages ? "no irule, and a derivative depends on a recursion"
                         : traits.assigns_step ? "no irule, and the segment assigns DT"
                                               : nullptr;
  if (wants_control && obstacle == nullptr) {
    schedule.rule = Rule::Auto;
    schedule.reason = has_tolerance ? "no irule, and ERMAX is set" : "no irule, and DT is not set";
    plan.clocks_steps = model.counts_steps;
    return;
  }
  schedule.rule = Rule::Heun;
  schedule.reason = wants_control ? obstacle : "no irule, and DT is set";
  plan.check = has_tolerance || (wants_control && !traits.has_noise) ? Check::Always : Check::OnceInadequate;
  plan.has_absolute_tolerance = is_positive(system.absolute_tolerance);
  plan.may_hand_over =
      obstacle == nullptr && !traits.has_recursion && model.delays.empty() && model.recoveries.empty();
}

void check_reversible(const model::Model& model) {
  const auto refuse = [](syntax::Location where, const char* what) {
    throw Error(where, fmt::format("TMAX is negative, but a model with {} cannot run backwards", what),
                "its future depends on its past; use a positive TMAX");
  };
  for (const model::Clock& clock : model.clocks) refuse(clock.where, clock.timetable ? "`at`" : "a clock");
  if (!model.delays.empty()) refuse(model.delays[0].where, "a delay");
  for (const model::Equation& equation : model.equations) {
    if (std::ranges::count(model.rings, equation.variable(), &model::Ring::position) > 0)
      refuse(equation.where, "a delay");
    if (equation.variable() == model.signals.stream) refuse(equation.where, "noise");
  }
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
  schedule.absolute_tolerance = value_or(system.absolute_tolerance, 0);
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
  schedule.step = given_step(system);
  const bool is_nominal = schedule.plan.check != Check::Never || schedule.plan.clocks_steps;
  if (schedule.step == 0 && (!is_named(schedule.rule) || is_nominal)) {
    schedule.step = schedule.interval / 2;
    // The model can read a nominal step, but it does not count as set when the next rule is chosen.
    is_nominal ? void(step.value = schedule.step) : step.set(schedule.step);
  }
  schedule.largest_step = is_positive(system.largest_step) ? system.largest_step.value : schedule.span;
  if (schedule.plan.is_adaptive() || schedule.span == 0) return;
  schedule.plan.step_may_change = traits.assigns_step && schedule.rule != Rule::Heun;
  check(model, step, schedule.step <= schedule.interval * (1 + 1e-9),
        "it must not exceed the sampling interval TMAX/(NN - 1) = {:g}; lower DT or NN", schedule.interval);
  check(model, step, schedule.span / schedule.step < kMostSteps, "the run would take too many steps");
}

/// A series gives way to the rule of order 8 later, if the model turns out not to suit it.
const integrators::Tableau* explicit_rule_for(const Traits& traits, const Schedule& schedule) {
  const double tolerance = schedule.relative_tolerance;
  if (tolerance < kTightTolerance) return integrators::series_for(tolerance);
  return integrators::tableau_of(traits.is_smooth && !schedule.plan.clocks_steps ? Rule::Rk8 : Rule::Rk5);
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
  has_noise = !model.noises.empty();
  if (slices.has_recursion) {
    // A memory is no recursion to a named rule.
    model::Model rest = model;
    passes::make_memories_states(rest);
    const std::vector<char> recursive = passes::Slices(rest).recursive;
    const std::vector<char> feeds = feeders_of_states(model);
    for (int i = 0; i < std::ssize(feeds); ++i) {
      has_recursion = has_recursion || recursive[i] != 0;
      if (feeds[i] != 0 && recursive[i] != 0) (i == model.signals.stream ? has_noise : needs_stages) = true;
    }
  }
  counts_steps = model.counts_steps || has_recursion;
  is_smooth = is_small_and_smooth(model, slices);
  for (const model::Equation& equation : model.equations) {
    assigns_step = assigns_step || equation.variable() == model.signals.step;
    visit(equation.guard, [&](const ir::Expr& expr) {
      acts_at_samples =
          acts_at_samples || (expr->reads_memory() && expr->access.variable == model.signals.sampled);
    });
  }
  has_matrices = std::ranges::any_of(model.variables, &model::Variable::columns);
  // An iteration starts from its solution at the last instant, which must not be far back.
  const bool iterates = std::ranges::any_of(
      slices.instant, [](const ir::Assignment* e) { return e->repeat_while.has_value(); });
  has_samples = acts_at_samples || iterates || !model.outputs.empty() || !model.terminators.empty();
}

Schedule make_schedule(const model::Model& model, const Traits& traits, model::Store& store) {
  SystemVariables system(store);
  Schedule schedule;
  choose_rule(model, traits, system, schedule);
  set_defaults(model, traits, system);
  schedule.plan.is_backward = system.span.value < 0;
  if (schedule.plan.is_backward) check_reversible(model);
  schedule.start = schedule.direction() * system.time.value;
  schedule.last_sample = std::max(model::whole(system.samples.value) - 1, 1.0);
  schedule.span = system.samples.value < 2 && !traits.is_timed ? 0 : std::abs(system.span.value);
  schedule.interval = schedule.span > 0 ? schedule.span / schedule.last_sample : 1;
  schedule.output_period = model::whole(system.output_period.value);
  choose_tolerances(model, system, schedule);

  integrators::Plan& plan = schedule.plan;
  if (plan.check != Check::Never && !is_positive(system.relative_tolerance))
    schedule.relative_tolerance = model.noises.empty() ? kToleranceOfParts : kToleranceOfNoisyParts;
  const bool is_auto = schedule.rule == Rule::Auto;
  plan.tableau = is_auto ? explicit_rule_for(traits, schedule) : integrators::tableau_of(schedule.rule);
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
  schedule.is_unchecked = plan.tableau != nullptr && !plan.is_adaptive() && plan.check == Check::Never;
  check_noise(model, schedule);
  return schedule;
}

Schedule handed_over(const model::Model& model, model::Store& store, Schedule schedule) {
  schedule.rule = Rule::Auto;
  schedule.reason = "no irule, and the model is too stiff or too fast for DT";
  schedule.plan = {.tableau = integrators::tableau_of(Rule::Rk5),
                   .implicit = true,
                   .switches_rule = true,
                   .named = true,
                   .passes_samples = true,
                   .takes_over = true,
                   .clocks_steps = model.counts_steps,
                   .is_backward = schedule.plan.is_backward};
  choose_tolerances(model, SystemVariables(store), schedule);
  schedule.continued = schedule.seamless = schedule.adjoins = true;
  schedule.resumed = false;
  return schedule;
}

bool is_brief(const Schedule& schedule, const Traits& traits) {
  return traits.has_matrices && !schedule.plan.is_adaptive() &&
         schedule.span < kFewestStepsForLayout * schedule.step;
}

std::string describe_rule(const Schedule& schedule, const integrators::Plan& fitted) {
  if (fitted.check == Check::Always) return "Heun's, divided under error control";
  if (fitted.check == Check::OnceInadequate) return "Heun's, checked";
  std::string name = integrators::name_of(schedule.rule);
  if (schedule.rule != Rule::Auto) return name;
  const char* first = fitted.tableau == integrators::tableau_of(Rule::Rk5) ? "rk5" : "rk8";
  return fmt::format("{}, starting with {}", name, fitted.tableau->is_series() ? "a Taylor series" : first);
}

Schedule single_pass(double time) {
  return {.plan = {.samples_each_step = true, .is_brief = true},
          .start = time,
          .last_sample = 1,
          .interval = 1,
          .step = 1};
}

}  // namespace orrery::runtime
