#pragma once

#include <string>

#include "ensemble/device/tile_layout.hpp"

/// The source of a device's programs. It holds only numbers and names of our own, never the user's text.
namespace orrery::ensemble {

/// Why the implicit steps of this kernel cannot be taken on a device, or nothing if they can.
std::optional<std::string> obstacle_to_implicit_steps(const integrators::Kernel& kernel);
/// Throws, and names it, if the kernel has anything that a device cannot run.
void check_runs_on_device(const integrators::Kernel& kernel);

/// member.cl around the kernel's code. Without a `solver`, a member stops when it needs an implicit step.
std::string member_program(const passes::Ensemble& ensemble, const integrators::Kernel& kernel,
                           const TileLayout& layout, const implicit::SolverCode* solver);
/// chores.cl and statistics.cl, which are the same for every model.
std::string support_program();

}  // namespace orrery::ensemble
