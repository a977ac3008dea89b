#pragma once

#include "study/unknown.hpp"

namespace orrery::study {

double dot(std::span<const double> a, std::span<const double> b);
double norm(std::span<const double> x);
double distance(std::span<const double> a, std::span<const double> b);

/// The residuals' slopes by one unknown.
struct Column {
  Vector slopes;     ///< Empty if it has no effect
  double size = 0;   ///< Their norm
  double step = 0;   ///< Of the difference that found them
  double bend = 0;   ///< The second difference over the first: curvature or noise
  double error = 0;  ///< Relative to `size`
  Vector halves;     ///< Of the second derivatives

  /// The distance over which the slopes change by their own size.
  [[nodiscard]] double length() const { return step / bend; }
};

/// Differences with a measured step for each unknown: one at which the second difference is a small part of
/// the first. That holds only well above any noise and well within the curvature, whatever the unit or
/// offset.
class Jacobian {
 public:
  Jacobian(const Residuals& residuals, std::span<const Unknown> unknowns);

  /// By central differences, which are of second order. Forward ones, less the curvature that the last
  /// central ones found, are as good within a few steps of those. Unless `is_precise`, they serve wherever
  /// the steps are known to suit.
  void renew(const Vector& point, const Vector& values, bool is_precise);
  /// Finds the steps at which two central differences agree best, and extrapolates as Richardson does.
  void refine();
  /// Declares that an unknown has no effect.
  void drop(std::size_t unknown);

  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  /// Whether all the differences are of second order.
  [[nodiscard]] bool is_precise() const { return is_precise_; }

 private:
  [[nodiscard]] Vector moved(std::size_t unknown, double distance) const;
  /// Two that span a step: one to each side, or both to the same side of a bound.
  [[nodiscard]] std::vector<Vector> samples(std::size_t unknown, double step) const;
  [[nodiscard]] Column parabola(std::size_t unknown, double step, std::span<const Vector> points,
                                std::span<const Vector> found) const;
  [[nodiscard]] Column central(std::size_t unknown, double step) const;
  [[nodiscard]] Column calibrated(std::size_t unknown, const Column& first) const;
  [[nodiscard]] Column shortened(std::size_t unknown, Column column) const;
  [[nodiscard]] double within_limits(std::size_t unknown, double step) const;

  const Residuals& residuals_;
  std::span<const Unknown> unknowns_;
  Vector point_;
  Vector values_;
  std::vector<Column> columns_;
  Vector calibrated_at_;
  bool is_precise_ = false;
};

}  // namespace orrery::study
