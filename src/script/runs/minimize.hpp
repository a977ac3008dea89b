#pragma once

#include "script/session.hpp"

namespace orrery::script {

/// After a run has broken down: gives up the point that `minimize` is trying. False if none is being tried.
bool abandon_trial(Session& session);

/// `reset`, except that a state which a `minimize` varies returns to its trial value.
void reset_to_trial(Session& session);

}  // namespace orrery::script
