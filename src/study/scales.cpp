#include "study/scales.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::study {
namespace {

/// Of the cost: a smaller change may be rounding.
constexpr double kLost = 1e-12;
/// Where the cost shows no scale, steps stay within this factor of the guess.
constexpr double kReach = 1e12;

}  // namespace

double guessed_step(const Unknown& unknown) {
  return std::min(unknown.start != 0 ? std::abs(unknown.start) / 4 : 1, (unknown.high - unknown.low) / 4);
}

double least_step(double value) { return std::max(0x1p-50 * std::abs(value), 1e-300); }

double Profile::rise(double distance) {
  Vector point = point_;
  point[axis_] = std::clamp(point_[axis_] + distance, unknown_.low, unknown_.high);
  if (point[axis_] == point_[axis_]) return 0;
  const auto [entry, is_new] = rises_.try_emplace(point[axis_]);
  if (is_new) {
    const double cost = cost_(point);
    entry->second = std::isfinite(cost) ? cost - level_ : HUGE_VAL;
  }
  return entry->second;
}

double Profile::variation(double step) {
  const double behind = std::abs(rise(-step));
  return behind + std::abs(rise(step));
}

double Profile::shortest(double guess) const {
  return std::max(least_step(point_[axis_]), guess / (kReach * kReach));
}

Profile::Shape Profile::shape(double step, double most_rise) {
  // Near a bound, both samples lie on the other side.
  const double a = point_[axis_] - step < unknown_.low ? step / 2 : -step;
  const double b = point_[axis_] + step > unknown_.high ? -step / 2 : step;
  const double at_a = rise(a);
  const double at_b = rise(b);
  const double change = std::abs(at_a) + std::abs(at_b);
  if (!std::isfinite(change)) return Shape::Irregular;
  if (change <= kLost * std::abs(level_)) return Shape::Flat;

  // The parabola is slope u + bend u^2, with u in steps.
  const double bend = (at_a * (step / a) - at_b * (step / b)) * (step / (a - b));
  const double slope = at_a * (step / a) - bend * (a / step);
  double misfit = 0;
  double size = 0;
  double lowest = std::min(at_a, at_b);
  for (const double inner : {a / 4, b / 4}) {
    const double found = rise(inner);
    misfit += std::abs(found - (slope + bend * (inner / step)) * (inner / step));
    size += std::abs(found);
    lowest = std::min(lowest, found);
  }
  if (!(misfit < size / 4)) return Shape::Irregular;
  if (lowest >= 0 && change > most_rise) return Shape::Steep;
  return std::abs(bend) < std::abs(slope) / 50 ? Shape::Straight : Shape::Curved;
}

double Profile::grown(double step, Shape present, double most_rise) {
  const double guess = step;
  const double longest = std::min(kReach * guess, (unknown_.high - unknown_.low) / 4);
  while ((present == Shape::Flat || present == Shape::Straight) && step < longest) {
    // A straight rise from a bound is as good at any length.
    const bool is_on_bound = point_[axis_] == unknown_.low || point_[axis_] == unknown_.high;
    if (present == Shape::Straight && is_on_bound && rise(point_[axis_] == unknown_.low ? step : -step) > 0)
      return step;
    const double longer = std::min(longest, step * (present == Shape::Flat ? 64 : 16));
    const Shape next = shape(longer, most_rise);
    if (present == Shape::Straight && next != Shape::Straight && next != Shape::Curved) return step;
    step = longer;
    present = next;
  }
  return present == Shape::Flat ? guess : step;
}

double Profile::natural_step(double guess, double most_rise) {
  double step = guess;
  Shape present = shape(step, most_rise);
  if (present == Shape::Flat || present == Shape::Straight) return grown(step, present, most_rise);
  while ((present == Shape::Steep || present == Shape::Irregular) && step / 4 > shortest(guess))
    present = shape(step /= 4, most_rise);
  return present == Shape::Curved || present == Shape::Straight ? step : modest_step(guess);
}

double Profile::modest_step(double guess) {
  double step = guess;
  while (step / 4 > shortest(guess) && variation(step) > std::abs(level_)) step /= 4;
  return level_ != 0 ? step : guess;
}

bool Profile::poll(double step) {
  const double end = shortest(step);
  const double first = step;
  while (step > end && variation(step) > kLost * std::abs(level_)) step /= 16;
  return step < first || first <= end;
}

Minimum find_footing(const Cost& cost, std::span<const Unknown> unknowns) {
  constexpr int kDoublings = 12;
  Vector start;
  std::ranges::transform(unknowns, std::back_inserter(start), &Unknown::start);
  if (const double level = cost(start); std::isfinite(level)) return {Outcome::Converged, start, level};
  const std::size_t count = unknowns.size();
  for (int doubling = 0; doubling < kDoublings; ++doubling) {
    for (std::size_t axis = 0; axis < count + (count > 1 ? 1 : 0); ++axis) {
      for (const double sign : {-1.0, 1.0}) {
        Vector point = start;
        for (std::size_t i = 0; i < count; ++i) {
          if (i != axis && axis != count) continue;
          point[i] = std::clamp(start[i] + sign * std::ldexp(guessed_step(unknowns[i]), doubling),
                                unknowns[i].low, unknowns[i].high);
        }
        if (const double level = cost(point); std::isfinite(level)) return {Outcome::Converged, point, level};
      }
    }
  }
  return {Outcome::Undefined, start};
}

}  // namespace orrery::study
