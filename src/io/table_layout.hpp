#pragma once

#include <vector>

#include "io/cell.hpp"
#include "io/rows.hpp"
#include "io/table.hpp"

namespace orrery::io {

/// How a file lays out its table, as its first rows show.
struct Layout {
  char separator = ',';
  std::size_t preamble = 0;  ///< The rows above the data
  Cells titles;              ///< One for each column, perhaps empty
  /// Number, Date or Text for each column, or Empty if those rows have only gaps there.
  std::vector<CellKind> kinds;
  bool has_index = false;        ///< The first column labels the rows
  bool has_mixed_index = false;  ///< With both numbers and text
  bool has_numbers_as_header = false;
  bool is_double_spaced = false;     ///< An empty line comes between any two rows
  std::vector<std::string> guesses;  ///< Choices that the file leaves in doubt
};

Layout find_layout(const syntax::Source& source, Labels labels);

}  // namespace orrery::io
