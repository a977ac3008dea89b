#pragma once

#include <cmath>
#include <numbers>
#include <optional>

#include "model/random.hpp"
#include "syntax/expression.hpp"

/// Formulas that the script evaluates and that models compile, for any ir::Arithmetic type.
namespace orrery::model::formulas {

template <class T>
T truncate(const T& x) {
  return copysign(floor(abs(x)), x);
}

/// To the nearest whole number, and halves away from zero.
template <class T>
T rounded(const T& x) {
  return copysign(floor(abs(x) + 0.49999999999999994), x);
}

/// A positive count, truncated unless it is within rounding of a whole number.
template <class T>
T whole_count(const T& x) {
  return floor(x * (1 + 1e-13));
}

template <class T>
T remainder(const T& x, const T& divisor) {
  return x - divisor * floor(x / divisor);
}

/// The truth value of a comparison, or nothing for another operator.
template <class T>
std::optional<T> compared(syntax::Expr::Kind relation, const T& a, const T& b) {
  using enum syntax::Expr::Kind;
  switch (relation) {
    case Less: return a < b;
    case LessEqual: return a <= b;
    case Greater: return a > b;
    case GreaterEqual: return a >= b;
    case Equal: return equal(a, b);
    case NotEqual: return !equal(a, b);
    default: return std::nullopt;
  }
}

/// The small whole powers, for an exponent that is written as a number.
template <class T>
std::optional<T> multiplied_out(const T& x, double exponent) {
  std::optional<T> product;
  if (!(exponent >= 1 && exponent <= 16) || exponent != std::floor(exponent)) return product;
  T square = x;
  for (auto bits = static_cast<unsigned>(exponent); bits > 0; bits /= 2, square = square * square) {
    if (bits % 2 == 1) product = product ? square * *product : square;
  }
  return product;
}

/// The value at x on the line through two points, clamped to them. Equal abscissas make a jump.
template <class T>
T between(const T& x, const T& x0, const T& x1, const T& y0, const T& y1) {
  // The division does not wait for x.
  const T slope = select(x0 < x1, (y1 - y0) / max(x1 - x0, 0x1p-1022), 0.0);
  return select(x < x1, fma(max(0.0, x - x0), slope, y0), y1);
}

template <class T>
T jumped(const T& state, Jump jump) {
  return int_add(jump.factor == 1 ? state : int_times(state, T::integer(jump.factor)),
                 T::integer(jump.offset));
}

template <class T>
T mix(T z) {
  z = int_times(z ^ (z >> 30), T::integer(0xBF58476D1CE4E5B9));
  z = int_times(z ^ (z >> 27), T::integer(0x94D049BB133111EB));
  return z ^ (z >> 31);
}

/// The number in [0, 1) that a generator gives in a state. SplitMix never gives 0, whose logarithm is
/// infinite.
template <class T>
T uniform(Generator generator, const T& state) {
  constexpr std::uint64_t kOne = 0x3FF0000000000000;
  if (generator == Generator::Drand48) return from_bits(((state << 16) >> 12) | T::integer(kOne)) - 1.0;
  return from_bits((mix(state) >> 12) | T::integer(kOne + 1)) - 1.0;
}

template <class T>
T symmetric(const T& u) {
  return fma(u, 2.0, -1.0);
}

template <class T>
T normal(const T& u1, const T& u2) {
  return sqrt(-2.0 * log(u1)) * cos(2 * std::numbers::pi * u2);
}

}  // namespace orrery::model::formulas
