#pragma once

#include <memory>

#include "study/jacobian.hpp"

/// The linear algebra of least squares.
namespace orrery::study {

/// The steps d that make |r + J d| least within trust regions |scales d| <= radius, by Moré's method in
/// MINPACK.
class TrustRegion {
 public:
  /// An unknown whose scale is 0 stays where it is. Not all are.
  TrustRegion(std::span<const Column> columns, const Vector& scales);
  ~TrustRegion();

  Vector step(const Vector& residuals, double radius);
  /// The move that makes up for a `surplus` of the residuals, under the damping of the last step.
  [[nodiscard]] Vector correction(const Vector& surplus) const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

/// A right singular vector of the Jacobian, once its columns have a norm of 1.
struct Direction {
  Vector shares;    ///< By unknown
  double gain = 0;  ///< The singular value
};

/// The strongest comes first. Unknowns that have no effect have no share in any.
std::vector<Direction> principal_directions(std::span<const Column> columns);

}  // namespace orrery::study
