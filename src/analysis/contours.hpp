#pragma once

#include <array>
#include <functional>
#include <vector>

namespace orrery::analysis {

using Place = std::array<double, 2>;
using Curve = std::vector<Place>;

/// The curves in the unit square along which a function changes sign, by marching squares. A jump counts, but
/// a pole does not.
std::vector<Curve> zero_contours(const std::function<double(Place)>& function, int cells);

}  // namespace orrery::analysis
