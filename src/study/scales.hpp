#pragma once

#include <map>

#include "study/unknown.hpp"

/// An unknown's value says little of its scale, since it may hold an offset, and its bounds may be any width.
/// So scales are measured on the cost, and the value only tells where to begin.
namespace orrery::study {

/// A step with which to begin.
double guessed_step(const Unknown& unknown);

/// The least change of `value` that rounding leaves a few digits of.
double least_step(double value);

/// The cost along one axis through a point.
class Profile {
 public:
  /// `level` is the cost at `point`.
  Profile(const Cost& cost, Vector point, double level, std::size_t axis, const Unknown& unknown)
      : cost_(cost), point_(std::move(point)), level_(level), axis_(axis), unknown_(unknown) {}

  /// The step nearest to `guess` over which the cost is a parabola, and is neither straight nor lost in
  /// rounding. Unless the cost falls to one side, it does not rise by more than `most_rise`.
  double natural_step(double guess, double most_rise);
  /// The longest step up to `guess` that changes the cost by no more than its own size.
  double modest_step(double guess);
  /// Tries both sides at every scale from `step` down to rounding. Returns whether any changed the cost.
  bool poll(double step);

 private:
  enum class Shape { Flat, Straight, Curved, Steep, Irregular };

  /// Infinite where there is no cost. The point stops at a bound.
  double rise(double distance);
  double variation(double step);
  [[nodiscard]] double shortest(double guess) const;
  Shape shape(double step, double most_rise);
  double grown(double step, Shape present, double most_rise);

  const Cost& cost_;
  Vector point_;
  double level_;
  std::size_t axis_;
  Unknown unknown_;
  std::map<double, double> rises_;  ///< By the unknown's value
};

/// The start, or else a point near it with a finite cost. No slope leads away from one that has none, so this
/// looks ever further along each axis and the diagonal.
Minimum find_footing(const Cost& cost, std::span<const Unknown> unknowns);

}  // namespace orrery::study
