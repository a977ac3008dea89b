#include "analysis/subject.hpp"

namespace orrery::analysis {

runtime::Schedule schedule_of(const Subject& subject) {
  const model::Model& model = subject.model;
  model::Store scratch(subject.context.store);
  const runtime::SystemVariables system(scratch);
  const bool has_step = system.step.defined() && system.step.value > 0;
  const bool needs_span = !model.sample_counts.empty() || !model.rings.empty() ||
                          (model.counts_steps && !has_step) || (model.states.empty() && model.clocks.empty());
  if (!system.span.defined() && !needs_span) system.span.set(has_step ? 1000 * system.step.value : 1);
  return runtime::make_schedule(model, runtime::Traits(model), scratch);
}

}  // namespace orrery::analysis
