#pragma once

#include <span>
#include <vector>

#include "study/unknown.hpp"

namespace orrery::study {

/// Closes in on a minimum near `start` by Newton's method, with differences for derivatives. `steps` change
/// the cost clearly. True only if the cost proves to be a smooth bowl there, so that no other test is needed.
/// The caller keeps the best of the points that `cost` is given.
bool settles_smoothly(const Cost& cost, std::span<const Unknown> unknowns, std::vector<double> start,
                      std::span<const double> steps);

}  // namespace orrery::study
