#pragma once

#include "model/model.hpp"

namespace orrery::model {

/// Within a step, a state that `x = sat(x)` limits runs on past the limit, and would have to come all the way
/// back before it could leave. Error control does not see that. So the step ends where its rate turns.
void watch_limits(Model& model);

}  // namespace orrery::model
