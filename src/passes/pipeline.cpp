#include "passes/pipeline.hpp"

#include "passes/delay_history.hpp"
#include "passes/hybrid/domains.hpp"
#include "passes/hybrid/factors.hpp"
#include "passes/hybrid/memories.hpp"
#include "passes/hybrid/modes.hpp"
#include "passes/sensitivity/sensitivity.hpp"

namespace orrery::passes {

Model prepare(Model model, const Treatment& treatment) {
  const bool differentiates = !model.sensitivities.empty();
  if (differentiates) check_sensitivities(model, treatment.locates_switches);
  const auto first_added = static_cast<int>(model.variables.size());
  expand_delays(model, treatment.locates_switches);
  if (treatment.locates_switches) {
    make_memories_states(model);
    factor_surfaces(model);
  }
  const Scope scope = treatment.locates_switches
                          ? Scope::All
                          : (treatment.controls_error ? Scope::Assignments : Scope::Conditions);
  std::vector<Switch> switches = extract_switches(model, scope);
  if (treatment.locates_switches) guard_domains(model, switches);
  const Switching switching = add_modes(model, std::move(switches), scope);
  if (differentiates) add_sensitivities(model, switching, first_added, treatment.locates_switches);
  return model;
}

}  // namespace orrery::passes
