#include "io/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

#include "io/text.hpp"

namespace orrery::io {
namespace {

bool is_monotonic(std::span<const double> values) {
  const auto holds_throughout = [&](auto relation) {
    return std::ranges::adjacent_find(values, std::not_fn(relation)) == values.end();
  };
  return holds_throughout(std::less<>()) || holds_throughout(std::greater<>());
}

}  // namespace

Matrix matrix_of(const Table& table, std::optional<Shape> expected) {
  const Column& corner = table.columns.front();
  // R writes no title above the names of its rows, which leaves the last column without one.
  const bool lacks_corner = !corner.header.empty() && table.columns.back().header.empty() &&
                            !table.columns.back().is_text() && table.columns.size() > 2 &&
                            !table.columns.end()[-2].header.empty();
  std::vector<const Column*> kept;
  for (const Column& column : table.columns) {
    const bool is_label = column.is_date() || column.is_index || (lacks_corner && &column == &corner);
    if (!column.is_text() && !is_label) kept.push_back(&column);
  }
  if (kept.empty()) return {};

  Matrix matrix{.rows = kept[0]->values.size()};
  const auto fits = [&](std::size_t rows, std::size_t columns) {
    if (!expected || columns == 0) return false;
    return expected->rows > 0 ? rows == expected->rows && columns == expected->columns
                              : rows == columns && rows > 1;
  };
  const bool is_untitled = kept[0]->header.empty();
  // A bare block of numbers is a matrix of any shape, unless the program says otherwise.
  const bool may_have_labels = kept[0] == &corner && (!is_untitled || (expected && expected->rows > 0));
  std::vector<double> top;
  for (const Column* column : kept) {
    if (column != &corner) top.push_back(column->values[0]);
  }
  std::size_t first_row = 0;
  if (may_have_labels && fits(matrix.rows, top.size()) && is_monotonic(corner.values)) {
    matrix.guess = "the first column is taken as the labels of the rows";
  } else if (is_untitled && fits(matrix.rows - 1, top.size()) && is_monotonic(top) &&
             (corner.is_text() || (may_have_labels && is_monotonic(std::span(corner.values).subspan(1))))) {
    matrix.guess = "the first row and column are taken as labels";
    first_row = 1;
  }
  if (!matrix.guess.empty()) std::erase(kept, &corner);
  matrix.columns = kept.size();
  matrix.values.reserve(matrix.rows * matrix.columns);
  for (std::size_t row = first_row; row < matrix.rows; ++row) {
    for (const Column* column : kept) matrix.values.push_back(column->values[row]);
  }
  matrix.rows -= first_row;
  return matrix;
}

}  // namespace orrery::io
