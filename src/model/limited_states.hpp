#pragma once

#include "model/model.hpp"

namespace orrery::model {

/// Finds the equations such as `x = sat(x)` that limit a state, and adds a Limit for each of their sides.
void watch_limits(Model& model);

}  // namespace orrery::model
