#include "runtime/stepping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace orrery::runtime {

Schedule portion_of(Schedule whole, double span, const model::Model& model, const Traits& traits) {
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
  const bool keeps_step =
      !model.states.empty() || (model.uses_delta_t && model.variables[model.signals.step].symbol->value > 0);
  if (keeps_step && !is_whole) whole.plan.samples_each_step = false;
  if (whole.plan.samples_each_step && !keeps_step) whole.step = whole.interval;
  whole.plan.is_brief = is_brief(whole, traits);
  return whole;
}

}  // namespace orrery::runtime
