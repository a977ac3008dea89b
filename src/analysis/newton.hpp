#pragma once

#include <optional>

#include "analysis/linearisation.hpp"

namespace orrery::analysis {

/// Equations F(y) = 0.
class System {
 public:
  virtual ~System() = default;

  /// Comes before the other calls at each iterate. It may choose another form for the same equations.
  virtual void move_to(const Vector& /*y*/) {}
  virtual Vector residual(const Vector& y) = 0;
  virtual Sparse jacobian(const Vector& y) = 0;
  /// A bound on the error of each residual, in units of the last place.
  virtual Vector rounding(const Vector& y) = 0;
  /// Whether a root also solves the problem that the equations stand for.
  virtual bool admits(const Vector& /*root*/) { return true; }
};

struct NewtonLimits {
  int iterations = 200;
  double least_damping = 1e-12;
};

/// A root, at which each residual is within its own rounding. No test depends on a unit. `sizes` are
/// magnitudes that the unknowns are known to reach, or 0.
std::optional<Vector> solve_by_newton(System& system, const Vector& start, const Vector& sizes,
                                      NewtonLimits limits = {});

}  // namespace orrery::analysis
