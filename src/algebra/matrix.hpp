#pragma once

#include <cstddef>

/// The script's matrix algebra. A result's bits depend on the operands and their layout, never on Resources.
namespace orrery::algebra {

using Index = std::ptrdiff_t;

/// A view of numbers that belong to someone else.
struct Matrix {
  double* data = nullptr;
  Index rows = 1;
  Index columns = 1;
  Index row_stride = columns;
  Index column_stride = 1;

  double& operator()(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
  [[nodiscard]] Index size() const { return rows * columns; }
  [[nodiscard]] Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  [[nodiscard]] Matrix some_rows(Index first, Index count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride};
  }
  [[nodiscard]] Matrix some_columns(Index first, Index count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
  /// Whether the elements lie side by side, row after row.
  [[nodiscard]] bool is_dense() const {
    return (columns == 1 || column_stride == 1) && (rows == 1 || row_stride == columns);
  }
  bool operator==(const Matrix&) const = default;
};

struct Resources {
  int threads = 1;
  bool widest_vectors = true;  ///< AVX-512, where the processor has it
};

// Each result must have a column stride of 1, and must not overlap an operand.

void copy(const Matrix& from, const Matrix& to);
void multiply(const Matrix& left, const Matrix& right, const Matrix& result, Resources resources);
void add_product(const Matrix& left, const Matrix& right, const Matrix& sum, Resources resources);
/// Both must be dense. False if `matrix` is singular to within rounding.
[[nodiscard]] bool invert(const Matrix& matrix, const Matrix& result, Resources resources);

}  // namespace orrery::algebra
