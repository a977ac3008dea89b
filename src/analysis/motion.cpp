#include "analysis/motion.hpp"

#include <algorithm>

#include "passes/pipeline.hpp"

namespace orrery::analysis {
namespace {

constexpr double kTolerance = 1e-9;
constexpr double kMostSteps = 200'000;
constexpr double kFewestSteps = 2'000;
/// Steps times states.
constexpr double kMostWork = 2e7;

/// Clocks and delays still see the time pass.
model::Model autonomous(model::Model model, double time) {
  ir::Rewriter frozen([&](const ir::Expr& expr) {
    return expr->reads_memory() && expr->access.variable == model.signals.time ? time : expr;
  });
  for (model::Equation& equation : model.equations) {
    if (equation.timing == model::Equation::Timing::Continuous ||
        model.variables[equation.variable()].is_named())
      equation.value = frozen(equation.value);
    if (std::ranges::count(model.noises, equation.variable()) > 0) equation.value = 0.0;
  }
  model.noises.clear();
  return model;
}

double most_steps(const Linearisation& model) {
  return std::clamp(kMostWork / static_cast<double>(model.states().size()), kFewestSteps, kMostSteps);
}

}  // namespace

Motion::Motion(Linearisation& model) : model_(model), store_(model.subject().context.store) {
  const Subject& subject = model.subject();
  if (subject.model.states.empty()) return;
  const model::Model frozen = autonomous(subject.model, store_[model::kTime].value);
  store_.rule = model::Rule::Auto;
  if (!(store_[model::kSpan].value > 0)) store_[model::kSpan].set(1);
  schedule_ = with_error_control(runtime::make_schedule(frozen, runtime::Traits(frozen), store_), kTolerance);
  schedule_.plan.is_brief = true;
  has_samples_ = !frozen.sample_counts.empty() || !frozen.rings.empty();
  const runtime::Context context{store_, subject.context.settings, subject.context.totals,
                                 subject.context.hidden};
  sandbox_.emplace(passes::prepare(frozen, {.locates_switches = true, .controls_error = true}),
                   schedule_.plan, context, subject.caller);
}

std::optional<Vector> Motion::iterated(double passes) {
  if (passes > most_steps(model_)) return std::nullopt;
  Vector point = model_.present();
  const auto states = std::ssize(model_.states());
  for (int pass = 0; pass < passes; ++pass) point.head(states) = model_.results(point).head(states);
  has_failed_ = !point.allFinite();
  return has_failed_ ? std::nullopt : std::optional(point);
}

std::optional<Vector> Motion::after(double span) {
  if (!sandbox_) return iterated(span);
  runtime::Schedule schedule = schedule_;
  schedule.largest_step = span;
  if (!has_samples_) schedule.interval = span;
  if (span > most_steps(model_) * schedule.interval) return std::nullopt;
  bool has_arrived = false;
  try {
    sandbox_->begin(with_span(schedule, span));
    has_arrived = sandbox_->finish(most_steps(model_));
    has_failed_ =
        !has_arrived && sandbox_->arena().at(sandbox_->arena().kernel().controls.steps) <= most_steps(model_);
  } catch (const syntax::Error&) {
    has_failed_ = true;
    return std::nullopt;
  }
  if (model_.subject().caller.is_interrupted()) throw Interruption();
  Vector point = model_.present();
  for (std::size_t i = 0; i < model_.states().size(); ++i) {
    const auto [variable, index] = model_.states()[i].element;
    const auto place = static_cast<Eigen::Index>(i);
    // The run knows nothing of the sums that were set apart, which come last.
    point[place] = variable < std::ssize(model_.subject().model.variables)
                       ? sandbox_->arena().at(variable, 0, index)
                       : model_.results(point)[place];
  }
  return has_arrived && point.allFinite() ? std::optional(point) : std::nullopt;
}

}  // namespace orrery::analysis
