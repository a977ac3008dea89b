#pragma once

#include <array>
#include <bit>
#include <utility>

/// The inverse of a tiny matrix as its adjugate over its determinant, for any ir::Arithmetic type. It has no
/// branches and one division, but it is accurate only where the determinant's terms do not cancel.
namespace orrery::algebra {

inline constexpr int kLargestForCofactors = 4;

namespace cofactors {

/// Rows 0 and 1 are a pair, and so are 2 and 3. Expanding along a row without its partner leaves a whole
/// pair, whose minors all cofactors then share.
constexpr int row_to_expand(unsigned rows) {
  const unsigned partners = (rows & 0b0101U) << 1U | (rows & 0b1010U) >> 1U;
  return std::countr_zero((rows & ~partners) != 0 ? rows & ~partners : rows);
}

/// Laplace's expansion of the minor on two sets of rows and columns, times `kSign`. With a sign of 0, all
/// terms are added, which gives the permanent.
template <int kSize, int kSign, unsigned kRows, unsigned kColumns, unsigned kTerms = kColumns, class T>
[[gnu::always_inline]] inline T expand(const T* a) {
  if constexpr (kRows == 0) {
    return 1.0;
  } else {
    constexpr int kRow = row_to_expand(kRows);
    constexpr int kColumn = std::countr_zero(kTerms);
    constexpr int kSwaps =
        std::popcount(kRows & ((1U << kRow) - 1)) + std::popcount(kColumns & ((1U << kColumn) - 1));
    const T& element = a[kRow * kSize + kColumn];
    const T factor = (kSwaps % 2 == 1 ? -kSign : kSign) < 0 ? -element : element;
    const T minor = expand<kSize, kSign * kSign, kRows ^ (1U << kRow), kColumns ^ (1U << kColumn)>(a);
    if constexpr (std::has_single_bit(kTerms)) {
      return factor * minor;
    } else {
      return fma(factor, minor, expand<kSize, kSign, kRows, kColumns, kTerms ^ (1U << kColumn)>(a));
    }
  }
}

}  // namespace cofactors

template <class T, std::size_t kCount>
struct Adjugate {
  std::array<T, kCount> elements;
  T scale;        ///< 1 over the determinant
  T is_accurate;  ///< Whether the elements times the scale are the inverse, to within rounding
};

/// The determinant's rounding error is a few units in the last place of the permanent of |a|, and scaling
/// rows or columns changes both alike. So the result counts as accurate if the determinant is at least 1/128
/// of that permanent, and the sizes rule out overflow and underflow.
template <int kSize, class T, std::size_t kCount>
[[gnu::always_inline]] inline Adjugate<T, kCount> adjugate(const std::array<T, kCount>& a) {
  using cofactors::expand;
  constexpr unsigned kAll = (1U << kSize) - 1;
  const T scale = 1.0 / expand<kSize, 1, kAll, kAll>(a.data());
  return [&]<int... k>(std::integer_sequence<int, k...>) {
    const std::array elements = {expand < kSize, (k % kSize + k / kSize) % 2 == 1 ? -1 : 1,
                                 kAll ^ (1U << k % kSize), kAll ^ (1U << k / kSize) > (a.data())...};
    const std::array sizes = {abs(a[k])...};
    const T permanent = expand<kSize, 0, kAll, kAll>(sizes.data());
    return Adjugate<T, kCount>{
        elements, scale,
        permanent * abs(scale) < 128.0 && permanent > 0x1p-400 && (sizes[k] + ...) < 0x1p100};
  }
  (std::make_integer_sequence<int, kCount>());
}

}  // namespace orrery::algebra
