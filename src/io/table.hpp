#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "syntax/source.hpp"

namespace orrery::io {

struct Column {
  std::string header;  ///< Empty if the file gives none
  syntax::Location where;
  std::vector<double> values;  ///< Empty if the column holds text
};

/// The columns of a spreadsheet's text export. It finds the separator, the decimal mark and the header, and
/// throws at a cell that is bad or ambiguous. At least one column has values, and all that do have as many.
std::vector<Column> read_table(const syntax::Source& source);

/// Whether leaving out one character makes it a number.
bool is_nearly_number(std::string_view cell);

/// The variable that a header names: `Flow rate (l/s)` gives `Flow_rate`.
std::string name_from_header(std::string_view header);

}  // namespace orrery::io
