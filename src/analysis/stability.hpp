#pragma once

#include "analysis/poles.hpp"
#include "analysis/subject.hpp"
#include "ensemble/checkpoint.hpp"
#include "runtime/runner.hpp"

namespace orrery::analysis {

/// The modes of the equations if they are continuous, and the poles of the discrete system that a run would
/// step through, linearised about the present state.
Stability analyse_stability(const Subject& subject);

/// After a fixed-step run has failed: if DT is to blame, throws an error that gives the largest stable DT.
void blame_step(const syntax::Error& failure, const model::Model& model, const runtime::Context& context,
                const runtime::Schedule& schedule, const ensemble::Checkpoint& start,
                const runtime::Observer& caller);

}  // namespace orrery::analysis
