#pragma once

#include "study/factors.hpp"

namespace orrery::study {

/// What the Jacobian at a least sum of squares says of the unknowns.
struct Uncertainty {
  std::size_t freedom = 0;  ///< The residuals, less the directions that they determine
  double deviation = 0;     ///< Of one residual. NaN without freedom
  /// deviation^2 (J'J)^-1, row by row. What the residuals leave open has an infinite variance.
  Vector covariance;
  Vector errors;  ///< The standard ones
  /// Groups of unknowns that can make up for each other.
  std::vector<std::vector<std::size_t>> confounded;
};

/// The gain below which a direction is lost in the errors of the columns.
double least_gain(std::span<const Column> columns);

Uncertainty uncertainty_of(std::span<const Column> columns, std::span<const Direction> directions,
                           std::span<const double> residuals);

/// The t for which Student's distribution has the share `probability` between -t and t.
double student_bound(double probability, std::size_t freedom);

}  // namespace orrery::study
