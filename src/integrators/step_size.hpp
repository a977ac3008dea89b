#pragma once

#include <cstdint>

/// A step size needs only a few per cent, and the bits of a double are nearly its logarithm. `Number` is an
/// ir::Arithmetic.
namespace orrery::integrators {

inline constexpr double kRoughBias = 1023 - 0.043;

template <class Number>
Number rough_log2(const Number& x) {
  return fma(to_real(bits(x) >> 32), 0x1p-20, -kRoughBias);
}

template <class Number>
Number rough_exp2(const Number& x) {
  return from_bits(bits(fma(x, 0x1p20, kRoughBias * 0x1p20 + 0x1p52)) << 32);
}

/// To about a tenth, for a positive x.
template <class Number>
Number rough_inverse(const Number& x) {
  return abs(
      from_bits(int_add(bits(x) ^ Number::integer(~std::uint64_t{0}), Number::integer(0x7FDE623822FC16E7))));
}

}  // namespace orrery::integrators
