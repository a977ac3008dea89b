#include "passes/pipeline.hpp"

#include "passes/delay_history.hpp"
#include "passes/limited_states.hpp"
#include "passes/switches.hpp"

namespace orrery::passes {

Model prepare(Model model, const Treatment& treatment) {
  if (treatment.locates_switches) {
    assign_states_first(model);
    hold_all_switches(model);
  } else {
    hold_conditions(model);
  }
  if (treatment.controls_error) monitor_limits(model);
  expand_delays(model, treatment.locates_switches);
  return model;
}

}  // namespace orrery::passes
