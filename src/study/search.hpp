#pragma once

#include "study/unknown.hpp"

namespace orrery::study {

/// Looks for a local minimum, without derivatives. A cost that is not finite is worse than any other.
Minimum minimize(const Cost& cost, std::span<const Unknown> unknowns);

}  // namespace orrery::study
