// Gauss-Jordan elimination in place, with partial pivoting. It recurses on halves of the columns, so that
// nearly all its work is in large products.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "algebra/matrix.hpp"
#include "ir/memory.hpp"

namespace orrery::algebra {
namespace {

constexpr int kPanel = 8;

/// Eliminates with the columns of a dense panel, whose first one is on the diagonal at row `first`.
template <int kWidth>
void eliminate_panel(double* panel, Index height, Index first, Index* pivots) {
  using Row = std::array<double, kWidth>;
  Row* const rows = reinterpret_cast<Row*>(panel);
#pragma GCC unroll 8
  for (int column = 0; column < kWidth; ++column) {
    const Index diagonal = first + column;
    Index best = diagonal;
    double largest = 0;
    for (Index i = diagonal; i < height; ++i) {
      if (std::abs(rows[i][column]) <= largest) continue;
      largest = std::abs(rows[i][column]);
      best = i;
    }
    pivots[diagonal] = best;
    Row pivot = std::exchange(rows[best], rows[diagonal]);
    const double reciprocal = 1 / std::exchange(pivot[column], 1.0);
    for (double& element : pivot) element *= reciprocal;
    for (Index i = 0; i < height; ++i) {
      Row row = rows[i];
      const double factor = std::exchange(row[column], 0.0);
      for (int j = 0; j < kWidth; ++j) rows[i][j] = row[j] - factor * pivot[j];
    }
    rows[diagonal] = pivot;
  }
}

constexpr auto kByWidth = []<int... kLess>(std::integer_sequence<int, kLess...>) {
  return std::array{&eliminate_panel<kLess + 1>...};
}
(std::make_integer_sequence<int, kPanel>());

class Elimination {
 public:
  Elimination(const Matrix& matrix, Index* pivots, Resources resources)
      : matrix_(matrix),
        pivots_(pivots),
        resources_(resources),
        room_(matrix.rows * kPanel + (matrix.rows / 2 + kPanel) * (matrix.rows / 2 + kPanel)) {}

  /// Leaves in those columns the transformation that the others have yet to undergo.
  void eliminate(Index first, Index count) const {
    if (count <= kPanel) return eliminate_narrow(first, count);
    const Index half = (count + kPanel) / (Index{2} * kPanel) * kPanel;
    eliminate(first, half);
    transform(first, half, matrix_.some_columns(first + half, count - half));
    eliminate(first + half, count - half);
    transform(first + half, count - half, matrix_.some_columns(first, half));
  }

 private:
  void eliminate_narrow(Index first, Index count) const {
    const Matrix panel{room_.data(), matrix_.rows, count};
    copy(matrix_.some_columns(first, count), panel);
    kByWidth[count - 1](panel.data, panel.rows, first, pivots_);
    for (Index i = first; i < first + count; ++i) {
      if (pivots_[i] != i)
        std::swap_ranges(&matrix_(i, 0), &matrix_(i, 0) + matrix_.columns, &matrix_(pivots_[i], 0));
    }
    copy(panel, matrix_.some_columns(first, count));
  }

  void transform(Index first, Index count, const Matrix& others) const {
    const Matrix pivot_rows{room_.data(), count, others.columns};
    copy(others.some_rows(first, count), pivot_rows);
    for (Index i = first; i < first + count; ++i) std::fill_n(&others(i, 0), others.columns, 0.0);
    add_product(matrix_.some_columns(first, count), pivot_rows, others, resources_);
  }

  Matrix matrix_;
  Index* pivots_;
  Resources resources_;
  ir::Memory room_;
};

/// `Size` is an Index, or for a small matrix a constant, which unrolls the loops.
template <class Size>
bool invert(const double* matrix, double* __restrict result, Size size, Resources resources) {
  const auto numbers = [&]<class T>(T /*type*/) {
    if constexpr (std::is_same_v<Size, Index>) {
      return std::vector<T>(size);
    } else {
      return std::array<T, Size::value>{};
    }
  };
  // Rows and columns are scaled first, so that mixed units are not mistaken for singularity.
  auto row_scales = numbers(0.0);
  auto column_scales = numbers(0.0);
  for (Index i = 0; i < size; ++i) {
    const double* row = matrix + i * size;
    double largest = 0;
    for (Index j = 0; j < size; ++j) largest = std::max(largest, std::abs(row[j]));
    const double scale = row_scales[i] = 1 / largest;
    for (Index j = 0; j < size; ++j) column_scales[j] = std::max(column_scales[j], std::abs(row[j] * scale));
  }
  for (double& scale : column_scales) scale = 1 / scale;
  auto squares = numbers(0.0);  // Of each column
  const auto norm = [&] {
    double sum = 0;
    for (double& square : squares) sum += std::exchange(square, 0.0);
    return std::sqrt(sum);
  };
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) {
      const double element = result[i * size + j] = matrix[i * size + j] * row_scales[i] * column_scales[j];
      squares[j] += element * element;
    }
  }
  const double scaled_norm = norm();

  auto pivots = numbers(Index{0});
  if constexpr (std::is_same_v<Size, Index>) {
    Elimination({result, size, size}, pivots.data(), resources).eliminate(0, size);
  } else {
    eliminate_panel<Size::value>(result, size, 0, pivots.data());
  }

  // The exchanges of rows have left the inverse's columns out of order.
  auto order = numbers(Index{0});
  for (Index j = 0; j < size; ++j) order[j] = j;
  for (Index j = size; j-- > 0;) std::swap(order[j], order[pivots[j]]);
  auto row = numbers(0.0);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) row[j] = result[i * size + order[j]];
    for (Index j = 0; j < size; ++j) {
      squares[j] += row[j] * row[j];
      result[i * size + j] = column_scales[i] * row[j] * row_scales[j];
    }
  }
  return scaled_norm * norm() * std::numeric_limits<double>::epsilon() < 1;
}

template <int kSize = 1>
bool invert_small(const Matrix& matrix, const Matrix& result) {
  if constexpr (kSize < kPanel) {
    if (matrix.rows > kSize) return invert_small<kSize + 1>(matrix, result);
  }
  return invert(matrix.data, result.data, std::integral_constant<Index, kSize>(), {});
}

}  // namespace

bool invert(const Matrix& matrix, const Matrix& result, Resources resources) {
  return matrix.rows <= kPanel ? invert_small(matrix, result)
                               : invert(matrix.data, result.data, matrix.rows, resources);
}

}  // namespace orrery::algebra
