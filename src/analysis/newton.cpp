// Newton's method, damped by Deuflhard's natural monotonicity test, which no scaling of the equations
// changes.

#include "analysis/newton.hpp"

#include <cmath>
#include <limits>

#include "analysis/sparse_lu.hpp"

namespace orrery::analysis {
namespace {

constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();
/// The bound leaves out some errors, such as those of long sums. Steps that stay this close are at their end.
constexpr double kNearRounding = 1e-13;
constexpr int kStepsNearRounding = 3;
/// An unknown that has fallen by this factor is tried at 0, which the iteration might only approach.
constexpr double kVanished = 1e-12;
constexpr int kMostLeaps = 40;
/// Whole steps that take the unknowns this far beyond their sizes have diverged.
constexpr double kFurthestLeap = 1e3;

/// The largest residual, relative to the size of its terms.
double excess_of(System& system, const Vector& y, const Vector& residual) {
  if (!residual.allFinite()) return HUGE_VAL;
  const Vector bounds = system.rounding(y);
  double excess = 0;
  for (Eigen::Index i = 0; i < residual.size(); ++i) {
    if (residual[i] != 0)
      excess = std::max(excess, std::abs(residual[i]) / (std::isfinite(bounds[i]) ? bounds[i] : 0));
  }
  return excess;
}

bool is_root(System& system, const Vector& y) {
  return excess_of(system, y, system.residual(y)) <= kRounding;
}

Vector without_vanished(const Vector& y, const Vector& sizes) {
  return (y.array().abs() <= kVanished * sizes.array()).select(0.0, y);
}

/// The share of Newton's step after which the next one, with the same matrix, is shorter. 0 if there is none.
double damping_of(System& system, const SparseLu& matrix, const Vector& y, const Vector& step,
                  const Vector& sizes, double damping, double least) {
  constexpr double kShortStep = 1e-7;
  const Eigen::ArrayXd scales = sizes.array().max(step.array().abs());
  const auto length = [&](const Vector& change) {
    return (scales > 0).select(change.array() / scales, 0.0).matrix().norm();
  };
  const double whole = length(step);
  for (; damping >= least; damping *= damping > 0.1 ? 0.5 : 0.125) {
    const Vector residual = system.residual(y + damping * step);
    if (!residual.allFinite()) continue;
    if (whole < kShortStep || length(matrix.solve_roughly(residual)) <= (1 - damping / 4) * whole ||
        excess_of(system, y + damping * step, residual) <= kNearRounding)
      return damping;
  }
  return 0;
}

std::optional<Vector> iterate(System& system, Vector y, Vector sizes, NewtonLimits limits) {
  const bool is_damped = limits.least_damping < 1;
  const double furthest =
      is_damped ? HUGE_VAL
                : kFurthestLeap * std::max(y.lpNorm<Eigen::Infinity>(), sizes.lpNorm<Eigen::Infinity>());
  // What has always been 0 may pick up the rounding of other unknowns, and never lose it.
  const Eigen::Array<bool, Eigen::Dynamic, 1> were_zero = sizes.array() == 0;
  double damping = 1;
  int steps_near = 0;
  for (int iteration = 0; iteration <= limits.iterations; ++iteration) {
    sizes = sizes.cwiseMax(y.cwiseAbs());
    system.move_to(y);
    const Vector residual = system.residual(y);
    if (Vector plain = without_vanished(y, sizes); plain != y && is_root(system, plain)) return plain;
    if (Vector plain = were_zero.select(0.0, y); plain != y && is_root(system, plain)) return plain;
    if (!residual.allFinite()) break;
    const double excess = excess_of(system, y, residual);
    steps_near = excess <= kNearRounding ? steps_near + 1 : 0;
    if (excess == 0 || steps_near > kStepsNearRounding) return y;

    const SparseLu matrix(system.jacobian(y), sizes);
    const Vector step = matrix.is_singular() ? Vector() : Vector(-matrix.solve(residual));
    const bool has_step = !matrix.is_singular() && step.allFinite();
    if (excess <= kRounding) {
      // In a stiff system, the slow part may hide in the rounding of the fast one. A last step finds it.
      const bool is_slight = has_step && (step.array().abs() <= 0.1 * sizes.array()).all();
      return is_slight && is_root(system, y + step) ? Vector(y + step) : y;
    }
    if (!has_step) break;
    if (is_damped)
      damping = damping_of(system, matrix, y, step, sizes, std::min(1.0, 8 * damping), limits.least_damping);
    if (damping == 0) break;
    y += damping * step;
    if (y.lpNorm<Eigen::Infinity>() > furthest) break;
  }
  return std::nullopt;
}

}  // namespace

/// Unknowns that are yet to grow from next to nothing may veto every damped step, so whole ones get a try
/// too.
std::optional<Vector> solve_by_newton(System& system, const Vector& start, const Vector& sizes,
                                      NewtonLimits limits) {
  if (std::optional<Vector> root = iterate(system, start, sizes, limits)) return root;
  return iterate(system, start, sizes,
                 {.iterations = std::min(limits.iterations, kMostLeaps), .least_damping = 1});
}

}  // namespace orrery::analysis
