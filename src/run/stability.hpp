#pragma once

#include "run/checkpoint.hpp"
#include "run/segment.hpp"

namespace orrery::run {

/// The poles of the discrete system that a run would step through, linearised about the present state.
/// Nothing if the caller interrupts.
std::optional<Stability> analyse_stability(PreparedSegment& segment, const Schedule& schedule,
                                           const Observer& caller);

/// After a fixed-step run has failed: if DT is to blame, throws an error that gives the largest stable DT.
void blame_step(const syntax::Error& failure, PreparedSegment& segment, const Schedule& schedule,
                const Checkpoint& start, const Observer& caller);

}  // namespace orrery::run
