#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <vector>

#include "algebra/fourier.hpp"
#include "algebra/matrix.hpp"

namespace orrery::algebra {
namespace {

std::vector<double> noise(Index count) {
  static std::mt19937 random(1);
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  return values;
}

struct Owned {
  Owned(Index rows, Index columns) : values(noise(rows * columns)), view{values.data(), rows, columns} {}

  std::vector<double> values;
  Matrix view;
};

/// Checks a sample of the elements against their definition, and all against other resources.
void expect_product(const Matrix& left, const Matrix& right) {
  const Owned result(left.rows, right.columns);
  multiply(left, right, result.view, {.threads = 1, .widest_vectors = false});
  for (Index i = result.view.size() - 1; i >= 0; i -= 1 + result.view.size() / 499) {
    long double sum = 0;
    for (Index k = 0; k < left.columns; ++k) sum += left(i / right.columns, k) * right(k, i % right.columns);
    ASSERT_NEAR(result.values[i], sum, 1e-12) << left.rows << ' ' << left.columns << ' ' << right.columns;
  }
  const Owned other(left.rows, right.columns);
  multiply(left, right, other.view, {.threads = 3});
  EXPECT_TRUE(other.values == result.values) << left.rows << ' ' << left.columns << ' ' << right.columns;
}

TEST(Product, HasAnyShapeAndLayout) {
  const std::vector<std::array<Index, 3>> large = {
      {2100, 20, 90}, {130, 300, 260}, {700, 601, 1}, {1, 601, 700}};
  std::vector<std::array<Index, 3>> shapes = large;
  for (const Index rows : {1, 3, 8, 25}) {
    for (const Index depth : {1, 4, 9, 37}) {
      for (const Index columns : {1, 2, 5, 7, 8, 9, 24, 50}) shapes.push_back({rows, depth, columns});
    }
  }
  for (const auto [rows, depth, columns] : shapes) {
    const Owned a(rows, depth);
    const Owned b(depth, columns);
    expect_product(a.view, b.view);
    expect_product(a.view, Matrix{b.view.data, columns, depth}.transposed());
    expect_product(Matrix{a.view.data, depth, rows}.transposed(), b.view);
  }
}

TEST(Product, OfAMatrixAndItsTransposeIsComplete) {
  const Owned a(301, 130);
  expect_product(a.view, a.view.transposed());
  expect_product(a.view.transposed(), a.view);
}

TEST(Inverse, GivesTheUnitMatrix) {
  for (const Index size : {1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 25, 100, 333}) {
    const Owned a(size, size);
    if (size > 1) a.view(0, 0) = 0;
    const Owned inverse(size, size);
    ASSERT_TRUE(invert(a.view, inverse.view, {}));
    const Owned unit(size, size);
    multiply(inverse.view, a.view, unit.view, {});
    for (Index i = 0; i < size * size; ++i) ASSERT_NEAR(unit.values[i], i % (size + 1) == 0, 1e-10) << size;
    ASSERT_TRUE(invert(a.view, unit.view, {.threads = 2, .widest_vectors = false}));
    EXPECT_TRUE(unit.values == inverse.values) << size;
  }
}

TEST(Inverse, OfHilbertsMatrixIsAsGoodAsItsCondition) {
  const Owned hilbert(10, 10);
  for (int i = 0; i < 10; ++i) {
    for (int k = 0; k < 10; ++k) hilbert.view(i, k) = 1.0 / (i + k + 1);
  }
  const Owned inverse(10, 10);
  ASSERT_TRUE(invert(hilbert.view, inverse.view, {}));
  EXPECT_NEAR(inverse.view(0, 0) / 100, 1, 1e-3);
  EXPECT_NEAR(inverse.view(9, 9) / 44914183600, 1, 1e-3);
}

TEST(Inverse, RefusesWhatIsSingularOrNotANumber) {
  for (const Index size : {3, 40}) {
    const Owned a(size, size);
    const Owned inverse(size, size);
    for (const double factor : {2.0, 0.0, std::nan("")}) {
      for (Index j = 0; j < size; ++j) a.view(2, j) = factor * a.view(0, j);
      EXPECT_FALSE(invert(a.view, inverse.view, {})) << size << ' ' << factor;
    }
  }
}

TEST(Fourier, MatchesTheDefinitionAtAnyLength) {
  std::vector<Index> lengths = {1024, 2048, 2310, 2187, 3125, 4099, 6 * 7 * 7, 2 * 121};
  for (Index length = 1; length <= 100; ++length) lengths.push_back(length);
  for (const Index length : lengths) {
    const std::vector<double> given = noise(2 * length);
    std::vector<double> values = given;
    const Signal signal{values.data(), values.data() + length};
    Fourier fourier(length);
    fourier.forward(signal);
    for (Index k = length - 1; k >= 0; k -= 1 + length / 30) {
      std::complex<double> sum;
      for (Index i = 0; i < length; ++i) {
        const double turns = static_cast<double>(i * k % length) / static_cast<double>(length);
        sum += std::complex(given[i], given[length + i]) * std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      ASSERT_LT(std::abs(sum - std::complex(values[k], values[length + k])), 1e-12) << length << ' ' << k;
    }
    fourier.inverse(signal);
    ASSERT_THAT(values, testing::Pointwise(testing::DoubleNear(5e-15), given)) << length;
  }
}

}  // namespace
}  // namespace orrery::algebra
