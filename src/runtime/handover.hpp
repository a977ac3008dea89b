#pragma once

#include "integrators/arena.hpp"
#include "runtime/breakdown.hpp"
#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// A divided step has needed too many parts. The variables are those of a point on the solution.
struct NeedsHandover : Breakdown {
  using Breakdown::Breakdown;
};

/// Moves the samples and the clock of the steps from the start of a run to the present time.
void catch_up(const integrators::Arena& arena, const Schedule& schedule);

}  // namespace orrery::runtime
