#pragma once

#include <array>
#include <cstddef>

/// The inverse of a tiny matrix by Cramer's rule, for any ir::Arithmetic type. It has no branches and one
/// division, but it is accurate only where the determinant's terms do not cancel.
namespace orrery::algebra {

inline constexpr int kLargestForCofactors = 4;

/// Row after row.
template <class T, int kSize>
using Square = std::array<T, static_cast<std::size_t>(kSize) * kSize>;

/// The cofactors of the first row, and the determinant.
template <class T, int kSize>
struct Expansion {
  std::array<T, kSize> cofactors;
  T determinant;
};

/// Laplace's expansion along the first row. Without signs, it gives the permanent.
template <int kSize, bool kSigned, class T>
[[gnu::always_inline]] inline Expansion<T, kSize> expand(const Square<T, kSize>& a) {
  const auto minus = [](const T& x) __attribute__((always_inline)) { return kSigned ? -x : x; };
  // On the last two rows.
  const auto minor = [&](int i, int j) __attribute__((always_inline)) {
    const T* const rows = &a[a.size() - std::size_t{2} * kSize];
    return fma(rows[i], rows[kSize + j], minus(rows[j] * rows[kSize + i]));
  };
  if constexpr (kSize == 1) {
    return {{1.0}, a[0]};
  } else if constexpr (kSize == 2) {
    return {{a[3], minus(a[2])}, minor(0, 1)};
  } else if constexpr (kSize == 3) {
    const std::array c = {minor(1, 2), minor(2, 0), minor(0, 1)};
    return {c, fma(a[0], c[0], fma(a[1], c[1], a[2] * c[2]))};
  } else {
    const auto of = [&](int i, int j, int k) __attribute__((always_inline)) {
      return fma(a[4 + i], minor(j, k), fma(a[4 + k], minor(i, j), minus(a[4 + j] * minor(i, k))));
    };
    const std::array c = {of(1, 2, 3), minus(of(0, 2, 3)), of(0, 1, 3), minus(of(0, 1, 2))};
    return {c, fma(a[0], c[0], a[1] * c[1]) + fma(a[2], c[2], a[3] * c[3])};
  }
}

template <class T, int kSize>
struct Adjugate {
  Square<T, kSize> elements;
  T scale;        ///< 1 over the determinant
  T is_accurate;  ///< Whether the elements times the scale are the inverse, to within rounding
};

/// The determinant's rounding error is a few units in the last place of the permanent of |a|, and scaling
/// rows or columns changes both alike. So the result counts as accurate if the determinant is at least 1/128
/// of that permanent, and the sizes rule out overflow and underflow.
template <int kSize, class T>
[[gnu::always_inline]] inline Adjugate<T, kSize> adjugate(const Square<T, kSize>& a) {
  Adjugate<T, kSize> result;
  Square<T, kSize> sizes;
  T total = 0.0;
#pragma GCC unroll 4
  for (int j = 0; j < kSize; ++j) {
    // Row j goes first. Of four rows, the last two stay a pair, so that two expansions share their minors.
    Square<T, kSize> reordered;
#pragma GCC unroll 16
    for (int k = 0; k < kSize * kSize; ++k) {
      const int i = k / kSize;
      const int row = kSize == 3 ? (j + i) % 3 : i < 2 ? j ^ i : (j & 2) ^ i;
      reordered[k] = a[row * kSize + k % kSize];
    }
    const auto [cofactors, determinant] = expand<kSize, true, T>(reordered);
    if (j == 0) result.scale = 1.0 / determinant;
    const bool is_odd_order = kSize != 3 && j % 2 == 1;
    T sum = 0.0;
#pragma GCC unroll 4
    for (int i = 0; i < kSize; ++i) {
      result.elements[i * kSize + j] = is_odd_order ? -cofactors[i] : cofactors[i];
      sum = sum + (sizes[j * kSize + i] = abs(reordered[i]));
    }
    total = total + sum;
  }
  const T permanent = expand<kSize, false, T>(sizes).determinant;
  result.is_accurate = permanent * abs(result.scale) < 128.0 && permanent > 0x1p-400 && total < 0x1p100;
  return result;
}

}  // namespace orrery::algebra
