#include "passes/pipeline.hpp"

#include "passes/delay_history.hpp"
#include "passes/hybrid/domains.hpp"
#include "passes/hybrid/factors.hpp"
#include "passes/hybrid/memories.hpp"
#include "passes/hybrid/modes.hpp"

namespace orrery::passes {

Model prepare(Model model, const Treatment& treatment) {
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
  add_modes(model, std::move(switches), scope);
  return model;
}

}  // namespace orrery::passes
