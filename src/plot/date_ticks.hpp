#pragma once

#include <vector>

#include "plot/scale.hpp"

namespace orrery::plot {

/// At most `most` ticks at round dates or times, on a range of days since 1970.
std::vector<Tick> date_ticks(Range range, int most);

}  // namespace orrery::plot
