#pragma once

#include <cstddef>

#include "integrators/arena.hpp"
#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// The schedule for the rest of a run that was `paused`, given the one that the variables `now` describe.
Schedule remainder_of(const Schedule& paused, Schedule now);

/// A hash of the script's variables in `model`, which tells whether they were changed during a pause.
std::size_t fingerprint(const model::Model& model, const model::Store& store);

/// Brings the derivatives of a paused run up to date with changed data, and abandons the step under way.
void absorb_changes(const integrators::Arena& arena);

}  // namespace orrery::runtime
