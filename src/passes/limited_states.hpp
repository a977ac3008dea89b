#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// What stands before `x = sat(x)` would read all that a long step has run past the limit. So such
/// assignments, and what they need, are repeated at the top.
void assign_states_first(Model& model);

/// Finds the equations that limit a state, and adds a Turn for each of their sides.
void monitor_limits(Model& model);

}  // namespace orrery::passes
