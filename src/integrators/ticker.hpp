#pragma once

// Exported code holds a copy of this namespace's body, which must keep to the standard library of C++17.

#include <cmath>
#include <numeric>
#include <utility>

namespace orrery::integrators {

/// What a clock needs to know of the run that starts.
struct TickedRun {
  double start = 0;
  double span = 0;
  bool seamless = false;  ///< It goes on from where the last run ended
};

/// The variables of a clock, whose next tick is at anchor + (phase + ticks * numerator)/denominator. It
/// counts in whole parts of a second where it can, so that ticks of 0.02 and 0.1 meet exactly. A clock with
/// listed times has only `next`, and its place in the list as `ticks`.
struct Ticker {
  static constexpr const char* kRequirement = "the period must be positive, and the start not negative";

  /// The denominator of the first convergent of x's continued fraction that equals x to within rounding, or 1
  /// if there is no modest one.
  static double denominator_of(double x) {
    constexpr double kLargest = 1e7;
    double previous = 0;
    double current = 1;
    for (double rest = x; current < kLargest;) {
      if (std::abs(x * current - std::round(x * current)) <= 4e-16 * x * current) return current;
      rest = 1 / (rest - std::floor(rest));
      previous = std::exchange(current, std::floor(rest) * current + previous);
    }
    return 1;
  }

  /// Sets it to tick every `period`, first at `from` after the start of the run. In a seamless run a new
  /// period counts from the tick that was due. False if kRequirement is not met.
  template <class Get, class Set>
  [[nodiscard]] bool start(double period, double from, const TickedRun& run, Get get, Set set) const {
    if (!(period > run.span * 1e-14 && std::isfinite(period) && from >= 0)) return false;
    if (run.seamless && std::abs(get(numerator) / get(denominator) - period) <= 1e-15 * period) return true;
    const double origin = run.seamless ? get(next) : run.start;
    const double delay = run.seamless ? 0 : from;
    const auto parts_per_second = static_cast<double>(
        std::lcm(std::llround(denominator_of(period)), std::llround(denominator_of(delay))));
    const auto parts = [&](double time) {
      const double scaled = time * parts_per_second;
      return std::abs(scaled - std::round(scaled)) <= 1e-15 * scaled ? std::round(scaled) : scaled;
    };
    set(anchor, origin);
    set(phase, parts(delay));
    set(numerator, parts(period));
    set(denominator, parts_per_second);
    set(ticks, 0);
    set(next, origin + delay);
    return true;
  }

  int anchor = 0;
  int phase = 0;
  int numerator = 0;
  int denominator = 0;
  int ticks = 0;
  int next = 0;
};

}  // namespace orrery::integrators
