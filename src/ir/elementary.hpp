#pragma once

#include <array>
#include <limits>
#include <numbers>

#include "ir/operation.hpp"

/// The hot elementary functions, from primitives alone. Inlined, they interleave with the code around them
/// and spill no registers, which a library call cannot. The polynomials interpolate at Chebyshev nodes.
namespace orrery::ir::elementary {

/// Adding this rounds to a whole number, and leaves that number in the low bits.
inline constexpr double kRounder = 0x1.8p52;
inline constexpr double kExponentBias = 1023;
inline constexpr double kLn2Tail = 2.3190468138462996e-17;
inline constexpr double kPiTail = 1.2246467991473532e-16;

/// Even and odd terms form two chains, which halves the latency of Horner's rule.
template <class T, std::size_t N>
[[gnu::always_inline]] inline T polynomial(const T& x, const std::array<double, N>& coefficients) {
  const T square = x * x;
  std::array<T, 2> chains = {T(coefficients[N - 1]), T(coefficients[N - 2])};
#pragma GCC unroll 16
  for (std::size_t i = 2; i < N; ++i) chains[i % 2] = fma(chains[i % 2], square, coefficients[N - 1 - i]);
  return fma(chains[N % 2], x, chains[(N + 1) % 2]);
}

template <class T>
[[gnu::always_inline]] inline T power_of_two(const T& rounded_and_biased) {
  return from_bits(bits(rounded_and_biased) << 52);
}

/// (exp(r) - 1 - r)/r^2, for r within half of ln(2).
template <class T>
[[gnu::always_inline]] inline T exponential_tail(const T& r) {
  return polynomial(
      r, std::array{0.5000000000000001, 0.16666666666666669, 0.04166666666662404, 0.008333333333330055,
                    0.0013888888917258759, 0.00019841269863088255, 2.4801521225986432e-05,
                    2.7557268406190795e-06, 2.7620121717381933e-07, 2.5100411082014903e-08});
}

template <class T>
[[gnu::always_inline]] inline T exponential(const T& argument) {
  constexpr double kShift = kRounder + kExponentBias;
  const T x = clamp(argument, -746.0, 710.0);
  const T n = fma(x, std::numbers::log2e, kRounder) - kRounder;
  const T r = fma(n, -kLn2Tail, fma(n, -std::numbers::ln2, x));
  // 2^n is applied in two halves, so that underflow and overflow come out right without a branch.
  const T half = fma(n, 0.5, kShift);
  const T scale = power_of_two(half);
  return fma(fma(r * r, exponential_tail(r), r), scale, scale) * power_of_two(n - (half - kShift) + kShift);
}

/// With x = n ln(2)/2 + r and c = r coth(r), exp(2x) is 2^n (c + r)/(c - r). So one division serves.
template <class T>
[[gnu::always_inline]] inline T hyperbolic_tangent(const T& argument) {
  constexpr double kShift = kRounder + kExponentBias;
  const T x = min(20.0, abs(argument));
  const T rounded = fma(x, 2 * std::numbers::log2e, kShift);
  const T r = fma(rounded - kShift, -std::numbers::ln2 / 2, x);
  const T z = r * r;
  const T c = fma(z,
                  polynomial(z, std::array{0.3333333333333332, -0.022222222222050027, 0.0021164020706209807,
                                           -0.00021163594991487127, 2.1215731453461723e-05}),
                  1.0);
  const T numerator = fma(power_of_two(rounded) - 1.0, c + r, r + r);
  return copysign(numerator / fma(c - r, 2.0, numerator), argument);
}

/// sin(x - multiple pi), negated if `parity` is odd.
template <class T>
[[gnu::always_inline]] inline T reduced_sine(const T& x, const T& multiple, const T& parity) {
  const T r = fma(multiple, -kPiTail, fma(multiple, -std::numbers::pi, x));
  const T z = r * r;
  const T tail =
      polynomial(z, std::array{-0.16666666666666666, 0.008333333333333316, -0.00019841269841254971,
                               2.7557319219162273e-06, -2.5052107616873647e-08, 1.6058977304519656e-10,
                               -7.643970043159376e-13, 2.731441604451164e-15});
  // Rounding must not carry a peak past 1, where sqrt(1 - s^2) and asin(s) would fail.
  return from_bits(bits(clamp(fma(r * z, tail, r), -1.0, 1.0)) ^ (bits(parity) << 63));
}

template <class T>
[[gnu::always_inline]] inline T sine(const T& x) {
  const T rounded = fma(x, std::numbers::inv_pi, kRounder);
  return reduced_sine(x, rounded - kRounder, rounded);
}

template <class T>
[[gnu::always_inline]] inline T cosine(const T& argument) {
  const T x = abs(argument);
  const T rounded = fma(x, std::numbers::inv_pi, 0.5) + kRounder;
  return reduced_sine(x, rounded - kRounder - 0.5, rounded);
}

/// For x = 2^e m with m near 1, ln(m) is 2 atanh(s) with s = (m - 1)/(m + 1). That is 2s + s^3 tail.
template <class T>
struct Logarithm {
  T e;
  T m;
  T s;
  T square;
  T tail;
};

template <class T>
[[gnu::always_inline]] inline Logarithm<T> logarithm_parts(const T& x) {
  constexpr Int kRootOfHalf = 0x3FE6A09E667F3BCD;
  constexpr Int kOne = 0x3FF0000000000000;
  const T shifted = int_add(bits(x), T::integer(kOne - kRootOfHalf));
  const T m = from_bits(int_add(shifted & T::integer((Int{1} << 52) - 1), T::integer(kRootOfHalf)));
  const T s = (m - 1.0) / (m + 1.0);
  const T z = s * s;
  return {to_real(shifted >> 52) - kExponentBias, m, s, z,
          polynomial(
              z, std::array{0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
                            0.18182889433757515, 0.15331711346672997, 0.14616576421644387})};
}

template <class T>
[[gnu::always_inline]] inline T logarithm(const T& x) {
  const auto [e, m, s, square, tail] = logarithm_parts(x);
  return fma(e, std::numbers::ln2, fma(s, 2.0, fma(s * square, tail, e * kLn2Tail)));
}

/// exp(y ln(x)). Sums and products carry their rounding errors along, so that 10^15 is exact.
template <class T>
[[gnu::always_inline]] inline T power(const T& x, const T& y) {
  constexpr double kShift = kRounder + kExponentBias;
  constexpr double kLn2Head = 0x1.62e42fefa38p-1;  // Short, so that its multiples are exact
  constexpr double kLn2Rest = (std::numbers::ln2 - kLn2Head) + kLn2Tail;
  const auto [e, m, s, square, tail] = logarithm_parts(x);
  const T remainder = fma(-s, m - 1.0, fma(s, -2.0, m - 1.0));  // Of the division
  const T correction = fma(remainder, (1.0 - s) * (1.0 + square), e * kLn2Rest);
  const T head = fma(e, kLn2Head, s + s);
  const T rest = fma(s * square, tail, (fma(e, kLn2Head, -head) + (s + s)) + correction);

  const T product = y * head;
  const T small = fma(y, rest, fma(y, head, -product));
  const T rounded = fma(product + small, std::numbers::log2e, kShift);
  const T large = fma(rounded - kShift, -kLn2Head, product);
  const T other = fma(rounded - kShift, -kLn2Rest, small);
  const T r = large + other;
  const T lost = (large - r) + other;
  const T linear = 1.0 + r;
  const T higher = fma(r * r, exponential_tail(r), fma(lost, linear, (1.0 - linear) + r));
  return (linear + higher) * power_of_two(rounded);
}

template <Op op, class T, class... Second>
[[gnu::always_inline]] inline T expand(const T& x, const Second&... y) {
  if constexpr (op == Op::Exp) return exponential(x);
  if constexpr (op == Op::Log) return logarithm(x);
  if constexpr (op == Op::Sin) return sine(x);
  if constexpr (op == Op::Cos) return cosine(x);
  if constexpr (op == Op::Tanh) return hyperbolic_tangent(x);
  if constexpr (op == Op::Pow) return power(x, y...);
}

template <Op op>
inline constexpr bool kHasUnusualArguments = op != Op::Exp&& op != Op::Tanh;

/// Whether `expand` does not cover its arguments, so that SLEEF must.
template <Op op, class T, class... Second>
[[gnu::always_inline]] inline T is_unusual(const T& x, const Second&... y) {
  using Limits = std::numeric_limits<double>;
  if constexpr (op == Op::Log) return !(x >= Limits::min() && x <= Limits::max());
  // Within these bounds a power cannot overflow, and y does not magnify the logarithm's error to a whole bit.
  if constexpr (op == Op::Pow) return !(x >= 0x1p-63 && x <= 0x1p63 && ((abs(y) <= 16.0) && ...));
  return abs(x) > 1e9;
}

}  // namespace orrery::ir::elementary
