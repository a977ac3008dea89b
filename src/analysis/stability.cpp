#include "analysis/stability.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/frequency/signal_flow.hpp"
#include "analysis/idle_states.hpp"
#include "analysis/modes.hpp"
#include "analysis/operating_point.hpp"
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

using Places = std::vector<std::size_t>;

void refuse_aperiodic(const model::Model& model) {
  if (!model.delays.empty()) {
    throw syntax::Error(
        model.delays[0].where, "a model with `delayed` has no finite set of poles",
        "`bode at` a signal tells whether its loop is stable; or put `delay` or Delay blocks in its place");
  }
  for (const model::Clock& clock : model.clocks) {
    if (!clock.timetable) continue;
    throw syntax::Error(clock.where, "a model with `at` has no period, so `stability` cannot find its poles",
                        "for the analysis, leave the section out, or put `every` in its place");
  }
}

/// A matrix of rates or of next values, and the state that each of its rows is for.
struct Dynamics {
  Sparse matrix;
  Plane plane = Plane::S;
  std::vector<Element> elements;
  std::size_t integrated = 0;  ///< They come first
};

/// The matrix A, unless something else than their rates moves the states. A state that a limit holds, or that
/// follows from the others, is none.
std::optional<Dynamics> continuous_dynamics(Linearisation& linear) {
  const model::Model& model = linear.subject().model;
  const std::vector<State>& states = linear.states();
  const auto integrated = static_cast<Eigen::Index>(linear.count(State::Kind::Integrated));
  const bool has_only_iterations =
      std::ranges::all_of(std::span(states).subspan(integrated), &State::is_iterated);
  if (integrated == 0 || !has_only_iterations || !model.rings.empty()) return std::nullopt;
  const bool has_sections = !model.clocks.empty() || !model.sample_counts.empty() || model.counts_steps;
  const Sparse jacobian = present_jacobian(linear);
  if (jacobian.middleCols(integrated, std::ssize(states) - integrated).nonZeros() > 0) return std::nullopt;
  const Sparse limits = limits_of(linear, jacobian);
  const Vector sums = limits.cwiseAbs() * Vector::Ones(limits.cols());
  Dynamics result;
  Places free;
  for (Eigen::Index i = 0; i < integrated; ++i) {
    const double own = limits.coeff(i, i);
    if (own == 0 && !has_sections) continue;
    if (own != 1 || sums[i] != 1) return std::nullopt;
    free.push_back(i);
    result.elements.push_back(states[i].element);
  }
  result.matrix = submatrix(jacobian * limits, free, free);
  result.integrated = free.size();
  return result;
}

std::optional<Dynamics> sampled_dynamics(const PeriodMap& map, const Subject& subject) {
  const std::optional<Columns> columns = map.matrix(subject.context, subject.caller);
  if (subject.caller.is_interrupted()) throw Interruption();
  if (!columns) return std::nullopt;
  const auto size = std::ssize(*columns);
  const Eigen::MatrixXd matrix = Eigen::MatrixXd::NullaryExpr(
      size, size, [&](Eigen::Index i, Eigen::Index j) { return (*columns)[j][i]; });
  return Dynamics{matrix.sparseView(0, 0), Plane::Z, map.elements(), map.integrated()};
}

struct Findings {
  Spectrum modes;
  Verdict verdict = Verdict::Stable;
  std::vector<Element> left_out;
};

/// Leaves out the states that feed nothing, unless there are no others, or one of them sums a mode that does
/// not decay, as the position of a free mass does.
Findings judge(const Dynamics& dynamics, const Subject& subject) {
  const auto findings_on = [&](const Sparse& matrix, std::size_t integrated) {
    Spectrum modes = modes_of(matrix, dynamics.plane, subject.where, integrated);
    return Findings{modes, verdict_on(matrix, modes, dynamics.plane)};
  };
  const std::vector<char> is_idle = find_idle(subject.model, dynamics.elements);
  Places kept;
  std::vector<Element> left_out;
  for (std::size_t i = 0; i < is_idle.size(); ++i) {
    if (i < dynamics.integrated && is_idle[i] != 0) {
      left_out.push_back(dynamics.elements[i]);
    } else {
      kept.push_back(i);
    }
  }
  if (left_out.empty()) return findings_on(dynamics.matrix, dynamics.integrated);
  Findings findings =
      findings_on(submatrix(dynamics.matrix, kept, kept), dynamics.integrated - left_out.size());
  const double rest = dynamics.plane == Plane::S ? 0 : 1;
  const bool drifts =
      std::ranges::count(findings.modes, rest) > 0 && is_defective(dynamics.matrix, findings.modes, rest);
  if (findings.modes.empty() || drifts) return findings_on(dynamics.matrix, dynamics.integrated);
  findings.left_out = left_out;
  return findings;
}

/// A fixed step may make a mode grow that does not, or decay though it should stay.
Verdict verdict_under_rule(const Stability& result) {
  constexpr double kRounding = 1e-9;
  if (result.radius > 1 + kRounding) return Verdict::Unstable;
  return result.radius < 1 - kRounding ? Verdict::Stable : result.of_equations;
}

}  // namespace

Stability analyse_stability(const Subject& subject) {
  const model::Model& model = subject.model;
  refuse_aperiodic(model);
  runtime::Schedule schedule = schedule_of(subject);
  schedule.start *= schedule.direction();
  schedule.plan.check = integrators::Plan::Check::Never;
  // Only a fixed step runs the `step` section once for each DT in a model that has not been prepared.
  if (schedule.plan.clocks_steps) schedule.plan = {.tableau = integrators::tableau_of(model::Rule::Heun)};
  const integrators::Tableau* fixed_rule = schedule.plan.is_adaptive() ? nullptr : schedule.plan.tableau;
  const PeriodMap map(model, schedule, subject.context.store);
  Linearisation linear(subject);
  Stability result{
      .period = map.period(), .has_fixed_step = fixed_rule != nullptr, .saturated = opened_loops(linear)};

  Findings findings;
  // After a failed run, the period map takes the states that blew up as 0.
  const std::optional<Dynamics> continuous =
      has_blown_up(model, subject.context) ? std::nullopt : continuous_dynamics(linear);
  if (continuous) {
    findings = judge(*continuous, subject);
    result.eigenvalues = findings.modes;
    result.of_equations = findings.verdict;
    sort_from_right(result.eigenvalues);
  }
  const bool follows_from_modes = continuous && (fixed_rule == nullptr || map.is_plain());
  if (follows_from_modes) {
    for (const std::complex<double> mode : result.eigenvalues) {
      const std::complex<double> z = mode * map.period();
      result.poles.push_back(fixed_rule != nullptr ? 1.0 + change_in_step(*fixed_rule, z) : std::exp(z));
    }
  } else if (const std::optional<Dynamics> sampled = sampled_dynamics(map, subject)) {
    findings = judge(*sampled, subject);
    result.poles = findings.modes;
  } else {
    findings.verdict = Verdict::Unstable;
    result.radius = HUGE_VAL;
  }
  for (const std::complex<double> pole : result.poles)
    result.radius = std::max(result.radius, std::abs(pole));
  result.verdict =
      follows_from_modes && fixed_rule != nullptr ? verdict_under_rule(result) : findings.verdict;
  for (const Element& element : findings.left_out)
    result.left_out.push_back(linear.name_of(std::ranges::find(linear.states(), element, &State::element) -
                                             linear.states().begin()));

  if (fixed_rule != nullptr) {
    Spectrum modes = result.eigenvalues;
    if (!continuous && !model.states.empty()) {
      Sandbox sandbox(model, schedule.plan, subject.context, subject.caller, model.states);
      modes = modes_at_start(sandbox, schedule, kMostAnalysedStates);
    }
    result.largest_stable_step = largest_stable_step(*fixed_rule, modes);
  }
  if (subject.caller.is_interrupted()) throw Interruption();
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
