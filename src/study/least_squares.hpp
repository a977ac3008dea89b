#pragma once

#include "study/uncertainty.hpp"

namespace orrery::study {

/// Its cost is the sum of squares.
struct Fit : Minimum {
  Uncertainty uncertainty;
  Vector immovable;  ///< The residuals that no unknown changes there
};

/// Looks for a local minimum of the sum of the squared residuals, by the method of Levenberg and Marquardt.
Fit fit(const Residuals& residuals, std::span<const Unknown> unknowns);

}  // namespace orrery::study
