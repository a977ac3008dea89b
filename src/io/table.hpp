#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/date.hpp"
#include "syntax/source.hpp"

namespace orrery::io {

struct Column {
  [[nodiscard]] bool is_text() const { return values.empty(); }
  [[nodiscard]] bool is_date() const { return quantity != syntax::Quantity::Number; }
  /// Whether it has a number that is no date.
  [[nodiscard]] bool has_numbers() const { return !is_date() && missing < values.size(); }

  std::string header;  ///< Empty if the file gives none
  syntax::Location where;
  std::vector<double> values;  ///< Empty if the column holds text
  syntax::Quantity quantity = syntax::Quantity::Number;
  std::size_t missing = 0;  ///< How many of the values are
  bool is_index = false;    ///< It labels the rows, for certain
  /// Why its dates cannot be read. That matters only to a program that uses them.
  std::optional<syntax::Error> fault;
};

/// Whether the header may be numbers, as the labels of a matrix's columns may.
enum class Labels { Text, TextOrNumbers };

struct Table {
  std::vector<Column> columns;  ///< At least one has values, and all that do have as many
  bool has_numbers_as_header = false;
  std::vector<std::string> guesses;  ///< What the user should be told of how it was read
};

/// Reads a spreadsheet's text export. It finds the separator, the decimal mark and the header, and throws at
/// a number that is bad or ambiguous.
Table read_table(const syntax::Source& source, Labels labels = Labels::Text);

/// Such as "3 cells are missing: 2 of 'dose', 1 of 'level'". Empty if none is.
std::string count_of_missing(const std::vector<Column>& columns);

/// The variable that a header names: `Flow rate (l/s)` gives `Flow_rate`.
std::string name_from_header(std::string_view header);

}  // namespace orrery::io
