#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Within a step, x runs on past the limit of `x = sat(x)`. So that the equations above that line read the
/// limited value too, the assignment and its inputs are repeated at the top.
void assign_states_first(Model& model);

/// Finds the equations that limit a state, and adds an Extremum for each of their sides.
void monitor_limits(Model& model);

}  // namespace orrery::passes
