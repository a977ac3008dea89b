#include "runtime/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace orrery::runtime {
namespace {

/// A run like `whole`, with its rule and its steps, that lasts `span` instead. Throws if that would change
/// what the model does.
Schedule portion_of(Schedule whole, double span, const model::Model& model, const Traits& traits,
                    double step) {
  if (!traits.is_timed) {
    throw syntax::Error(model.where, "this segment counts trials, so it has no time to step through",
                        "run it with `drun`");
  }
  const double intervals = span / whole.interval;
  const bool is_whole = std::abs(intervals - std::round(intervals)) <= 1e-9 * intervals;
  if (traits.acts_at_samples && !is_whole) {
    throw syntax::Error(model.where,
                        fmt::format("a step of {:g} would move this segment's sampling points", span),
                        fmt::format("step by a multiple of TMAX/(NN - 1) = {:g}", whole.interval));
  }
  const double samples = std::max(is_whole ? std::round(intervals) : std::floor(intervals), 1.0);
  whole.span = span;
  whole.interval = span / samples;
  whole.last_sample = whole.plan.named && !traits.has_samples ? 1 : samples;
  whole.plan.passes_samples = (whole.plan.named || whole.plan.implicit) && whole.last_sample > 1;
  const bool keeps_step = !model.states.empty() || (model.uses_delta_t && step > 0);
  if (keeps_step && !is_whole) whole.plan.samples_each_step = false;
  if (whole.plan.samples_each_step && !keeps_step) whole.step = whole.interval;
  whole.plan.is_brief = is_brief(whole, traits);
  return whole;
}

}  // namespace

Scheduler::Scheduler(const model::Model& model, model::Store& store)
    : model_(model),
      store_(store),
      traits_(model),
      system_(store),
      step_{&system_.step},
      others_{{{&system_.span},
               {&system_.samples},
               {&system_.output_period},
               {&system_.relative_tolerance},
               {&system_.absolute_tolerance},
               {&system_.largest_step}}} {}

/// An adaptive rule leaves its last step in DT, and only starts from that. Nothing else depends on it.
bool Scheduler::takes_first_step() {
  const model::Symbol& step = system_.step;
  if (!schedule_.plan.is_adaptive() || schedule_.plan.clocks_steps || step.kind != step_.kind ||
      !std::isfinite(step.value) || (step.defined() && step.value <= 0))
    return false;
  if (step.defined()) schedule_.step = step.value;
  step_.note();
  return true;
}

void Scheduler::renew(double span) {
  is_made_ = false;
  if (span > 0 && !system_.span.defined()) {
    system_.span.set(std::max(span, system_.step.value));
    if (!system_.samples.defined()) system_.samples.set(2);
  }
  schedule_ = make_schedule(model_, traits_, store_);
  if (span > 0) schedule_ = portion_of(schedule_, span, model_, traits_, system_.step.value);

  step_.note();
  std::ranges::for_each(others_, &Setting::note);
  rule_ = store_.rule;
  span_ = span;
  is_made_ = true;
}

}  // namespace orrery::runtime
