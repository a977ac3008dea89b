#pragma once

#include <vector>

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// The recursions of the continuous part whose result does not depend on how often they are evaluated, such
/// as `peak = max(peak, x)` or a relay with hysteresis.
std::vector<int> find_memories(const Model& model);

/// Makes each of those a state with a derivative of 0, which its equation then limits or resets.
void make_memories_states(Model& model);

}  // namespace orrery::passes
