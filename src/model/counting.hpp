#pragma once

/// How a `for` loop counts, for any ir::Arithmetic type. The variable is computed from the pass number, so no
/// rounding builds up.
namespace orrery::model {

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

}  // namespace orrery::model
