#include "algebra/cofactors.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "ir/word.hpp"

namespace orrery::algebra {
namespace {

/// A product of shears, whose inverse is known exactly, with its rows and columns scaled by powers of 2.
/// Returns whether the cofactors were called accurate.
template <int kSize>
bool check_random_matrix(std::mt19937& random) {
  constexpr std::size_t kCount = std::size_t{kSize} * kSize;
  std::array<double, kCount> matrix{};
  for (int i = 0; i < kSize; ++i) matrix[i * kSize + i] = 1;
  std::array<double, kCount> inverse = matrix;
  for (unsigned shears = random() % 6; shears-- > 0;) {
    const std::size_t to = random() % kSize;
    const std::size_t from = random() % kSize;
    const double factor = std::ldexp(static_cast<int>(random() % 255) - 127, -static_cast<int>(random() % 8));
    for (int k = 0; k < kSize && to != from; ++k) {
      matrix[to * kSize + k] += factor * matrix[from * kSize + k];
      inverse[k * kSize + from] -= factor * inverse[k * kSize + to];
    }
  }
  std::array<double, kSize> rows;
  std::array<double, kSize> columns;
  for (double& scale : rows) scale = std::ldexp(1, static_cast<int>(random() % 60) - 30);
  for (double& scale : columns) scale = std::ldexp(1, static_cast<int>(random() % 60) - 30);
  std::array<ir::Word, kCount> scaled;
  for (std::size_t k = 0; k < kCount; ++k) scaled[k] = rows[k / kSize] * matrix[k] * columns[k % kSize];

  const auto result = adjugate<kSize>(scaled);
  if (result.is_accurate.raw == 0) return false;
  double largest = 0;
  for (const double element : inverse) largest = std::max(largest, std::abs(element));
  for (std::size_t k = 0; k < kCount; ++k) {
    const double element = (result.elements[k] * result.scale).real();
    EXPECT_NEAR(columns[k / kSize] * element * rows[k % kSize], inverse[k], 1e-13 * largest);
  }
  return true;
}

TEST(Cofactors, AreAccurateWheneverTheySaySo) {
  std::mt19937 random(1);
  int accurate = 0;
  for (int trial = 0; trial < 500; ++trial) {
    for (const bool is_accurate : {check_random_matrix<1>(random), check_random_matrix<2>(random),
                                   check_random_matrix<3>(random), check_random_matrix<4>(random)})
      accurate += is_accurate ? 1 : 0;
  }
  EXPECT_GT(accurate, 1200);
}

TEST(Cofactors, RefuseMatricesOfLowRankOrExtremeSize) {
  std::mt19937 random(2);
  std::normal_distribution normal;
  for (int rank = 0; rank < 4; ++rank) {
    std::array<ir::Word, 16> matrix;
    for (int term = 0; term < rank; ++term) {
      std::array<double, 8> factors;
      for (double& factor : factors) factor = normal(random);
      for (int k = 0; k < 16; ++k) matrix[k] = matrix[k] + factors[k / 4] * factors[4 + k % 4];
    }
    EXPECT_EQ(adjugate<4>(matrix).is_accurate.raw, 0) << rank;
  }
  for (const double size : {1e-160, 1e160, HUGE_VAL, std::nan("")})
    EXPECT_EQ(adjugate<2>(std::array<ir::Word, 4>{size, 0.0, 0.0, size}).is_accurate.raw, 0) << size;
}

}  // namespace
}  // namespace orrery::algebra
