#pragma once

#include "ir/arithmetic.hpp"

namespace orrery::script {

/// A `for` loop in progress. The variable is computed from the pass number, so no rounding builds up.
struct Loop {
  double first = 0;
  double last = 0;
  double step = 1;
  double pass = 0;
  double last_pass = -1;
  double value = 0;  ///< What the variable was given; the body may have changed it since

  [[nodiscard]] bool is_active() const { return pass <= last_pass; }
  void stop() { last_pass = -1; }
};

// Statements evaluate these formulas, and hot loops emit them.

/// A pass that misses the last value only by rounding still runs.
template <class T>
T last_pass_of(const T& first, const T& last, const T& step) {
  const T rounding = 1e-13 * max(abs(last), abs(first)) / abs(step);
  return floor((last - first) / step + min(1e-3, rounding));
}

template <class T>
T value_in_pass(const T& pass, const T& first, const T& last, const T& step) {
  const T value = first + pass * step;
  return select(step > 0.0, min(last, value), max(last, value));
}

}  // namespace orrery::script
