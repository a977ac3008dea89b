#pragma once

#include "analysis/linearisation.hpp"

namespace orrery::analysis {

/// The present point, moved by a rounding error so that all terms see it on one side of a corner. A limited
/// state moves the way that it is pushed.
Vector nudged_point(Linearisation& model, double size = 1);

/// The Jacobian at the present point. At a corner, it has the slopes of the side that `nudged_point` is on.
/// Iterated values follow the rest at once, if they converge, and their columns are then empty.
/// Throws if the model is not finite there.
Sparse present_jacobian(Linearisation& model);

/// The derivative of the point, as the assignments to integrated states leave it, by the point.
Sparse limits_of(const Linearisation& model, const Sparse& jacobian);

/// The lines in which a saturated limiter has opened a loop there.
std::vector<syntax::Location> opened_loops(Linearisation& model);

}  // namespace orrery::analysis
