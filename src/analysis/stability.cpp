#include "analysis/stability.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/period_map.hpp"
#include "analysis/sandbox.hpp"
#include "passes/pipeline.hpp"
#include "runtime/breakdown.hpp"

namespace orrery::analysis {
namespace {

// Blame must not take long, whatever the size of the model.
constexpr std::size_t kMostStatesForExactBlame = 200;
constexpr double kMostStepsInReplay = 20000;
constexpr int kReplays = 16;

/// The modes of the continuous part, once the first instant has set the held values.
Spectrum modes_at_start(Sandbox& sandbox, const runtime::Schedule& schedule, std::size_t most) {
  sandbox.begin(with_span(schedule, 0));
  sandbox.finish();
  return sandbox.modes(most);
}

bool has_blown_up(const model::Model& model, const runtime::Context& context) {
  return std::ranges::any_of(model.states, [&](const model::State& state) {
    const model::Symbol* home = context.home_of(model.variables[state.variable]);
    const auto is_sound = [](double value) { return std::abs(value) < 1e200; };
    return home != nullptr &&
           !(home->storage ? std::ranges::all_of(home->storage->span(), is_sound) : is_sound(home->value));
  });
}

/// The largest step that is stable along the true solution, which error control finds, for as far past the
/// failure as that is from the start. Infinite if the true solution fails too.
double stable_step_along_run(Sandbox& sandbox, const runtime::Schedule& replay,
                             const integrators::Tableau& rule, double duration) {
  double largest = HUGE_VAL;
  for (int part = kReplays; part > 0; --part) {
    double span = 2 * duration * part / kReplays;
    if (span > replay.interval) span = std::floor(span / replay.interval) * replay.interval;
    sandbox.begin(with_span(replay, span));
    if (!sandbox.finish(kMostStepsInReplay)) return HUGE_VAL;
    largest = std::min(largest, largest_stable_step(rule, sandbox.modes(kMostStatesForExactBlame)));
  }
  return largest;
}

}  // namespace

std::optional<Stability> analyse_stability(const model::Model& model, const runtime::Context& context,
                                           runtime::Schedule schedule, const runtime::Observer& caller) {
  schedule.start *= schedule.direction();
  schedule.plan.check = integrators::Plan::Check::Never;
  // Only a fixed step runs the `step` section once for each DT in a model that has not been prepared.
  if (schedule.plan.clocks_steps) schedule.plan = {.tableau = integrators::tableau_of(model::Rule::Heun)};
  if (context.store.replicas > 0)
    throw syntax::Error(model.where, "stability analyses a single run", "use it before REPLICATE");
  if (!model.delays.empty()) {
    throw syntax::Error(model.delays[0].where, "a model with `delayed` has no finite set of poles",
                        "for the analysis, put `delay` or Delay blocks in its place");
  }
  for (const model::Clock& clock : model.clocks) {
    if (!clock.timetable) continue;
    throw syntax::Error(clock.where, "a model with `at` has no period, so `stability` cannot find its poles",
                        "for the analysis, leave the section out, or put `every` in its place");
  }
  Sandbox sandbox(model, schedule.plan, context, caller, model.states);
  const Spectrum modes =
      model.states.empty() ? Spectrum() : modes_at_start(sandbox, schedule, kMostAnalysedStates);
  const PeriodMap map(model, schedule, context.store);
  const bool is_fixed = schedule.plan.tableau != nullptr && !schedule.plan.is_adaptive();

  Stability result{.period = map.period()};
  if (is_fixed) result.largest_stable_step = largest_stable_step(*schedule.plan.tableau, modes);
  if (map.is_plain()) {
    for (const std::complex<double> mode : modes) {
      const std::complex<double> z = mode * map.period();
      result.poles.push_back(is_fixed ? 1.0 + change_in_step(*schedule.plan.tableau, z) : std::exp(z));
    }
  } else if (const std::optional<Spectrum> poles = map.poles(context, caller)) {
    result.poles = *poles;
  } else {
    result.radius = HUGE_VAL;
  }
  if (caller.is_interrupted()) return std::nullopt;
  for (const std::complex<double> pole : result.poles)
    result.radius = std::max(result.radius, std::abs(pole));
  return result;
}

void blame_step(const syntax::Error& failure, const model::Model& model, const runtime::Context& context,
                const runtime::Schedule& schedule, const ensemble::Checkpoint& start,
                const runtime::Observer& caller) {
  if (context.store.replicas > 0 || !model.delays.empty() || !has_blown_up(model, context)) return;
  if (schedule.plan.check != integrators::Plan::Check::Never || schedule.plan.is_backward) return;

  const double duration = context.store[model::kTime].value - schedule.start;
  const runtime::Schedule replay = with_error_control(schedule, 1e-6);
  model::Model watched = passes::prepare(model, {.locates_switches = true, .controls_error = true});

  // The sandbox copies the start of the run. The script keeps the values at the failure.
  ensemble::Checkpoint end(model, context);
  end.take();
  start.restore();
  Sandbox sandbox(std::move(watched), replay.plan, context, caller);
  end.restore();

  const integrators::Tableau& rule = *schedule.plan.tableau;
  double stable = HUGE_VAL;
  try {
    stable = largest_stable_step(rule, modes_at_start(sandbox, replay, kMostStatesForExactBlame));
    const bool can_replay =
        !runtime::Traits(model).counts_steps && sandbox.arena().kernel().work_per_step < 1e5;
    if (can_replay) stable = std::min(stable, stable_step_along_run(sandbox, replay, rule, duration));
  } catch (const syntax::Error&) {  // NOLINT(bugprone-empty-catch)
    // A fault in the replay leaves the verdict on the start as it is.
  }
  if (stable >= schedule.step) return;
  const auto culprit = std::ranges::find_if(model.states, [&](const model::State& state) {
    return state.where.line == failure.line && state.where.column == failure.column;
  });
  if (culprit == model.states.end()) return;
  throw runtime::Breakdown(syntax::Error(
      culprit->where,
      fmt::format("{}, because DT = {:g} is too large for this model", failure.message, schedule.step),
      fmt::format("the largest stable DT under irule {} is {:.3g}; use a smaller one, or irule auto",
                  integrators::name_of(schedule.rule), rounded_down(stable))));
}

}  // namespace orrery::analysis
