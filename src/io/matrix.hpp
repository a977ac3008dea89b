#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/table.hpp"

namespace orrery::io {

/// The numbers of a table, without the labels of its rows and columns.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<double> values;  ///< Row by row
  std::string guess;           ///< What was taken for labels although it might be values, if anything
};

/// Zeros stand for any square.
struct Shape {
  std::size_t rows = 0;
  std::size_t columns = 0;
};

/// Text, dates and an index are labels. So are a first column and row of numbers that rise or fall, if the
/// rest then has the `expected` shape.
Matrix matrix_of(const Table& table, std::optional<Shape> expected);

}  // namespace orrery::io
