#pragma once

#include "passes/hybrid/switching.hpp"
#include "passes/sensitivity/direction.hpp"

namespace orrery::passes {

/// The duties of a slide keep dg/dt at 0, so their tangents keep its tangent at 0. This makes the iteration
/// of the duties solve that linear system too, by Jacobi's method. The model has its tangents' equations
/// already.
void solve_for_duties(Model& model, const Switching& switching, std::span<const Direction> directions);

/// Stops a run whose motion is no slide of first order from a proper arrival.
void refuse_other_slides(Model& model, const Switching& switching, std::span<const Direction> directions);

}  // namespace orrery::passes
