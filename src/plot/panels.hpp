#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace orrery::plot {

/// The panel, from the top, of each of some quantities of these magnitudes. One that would be flattened
/// beside a far larger one goes on another panel. Panels are in the order of their first quantities.
std::vector<std::size_t> panels_of(std::span<const double> magnitudes);

}  // namespace orrery::plot
