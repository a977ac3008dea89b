#pragma once

#include "integrators/arena.hpp"
#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// Sets the controls, clocks and settings for the start of a run, in every lane.
void start_run(const integrators::Arena& arena, const Schedule& schedule);
/// The part of that which follows the script's variables: settings and clocks.
void read_settings(const integrators::Arena& arena, const Schedule& schedule);

}  // namespace orrery::runtime
