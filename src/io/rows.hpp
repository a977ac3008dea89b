#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace orrery::io {

/// Cells without their quotes and padding. They are views into the file's text, which locates them.
using Cells = std::vector<std::string_view>;

struct Row {
  /// Past the last cell, an empty one at its end.
  [[nodiscard]] std::string_view at(std::size_t column) const {
    return column < cells.size() ? cells[column] : cells.back().substr(cells.back().size());
  }

  Cells cells;            ///< Up to the last that is not empty
  std::size_t width = 0;  ///< With the empty ones
  std::size_t empty_rows_above = 0;
  bool is_comment = false;  ///< It starts with `# `, outside quotes
};

inline constexpr std::size_t kMostColumns = 16384;

/// Splits delimited text into rows. A quoted cell may hold separators and line ends.
class Rows {
 public:
  /// A blank as separator stands for any run of blanks and tabs.
  Rows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// Reads the next row that is not empty; a lone `""` is not. False at the end.
  /// Of the cells past `kMostColumns`, it keeps only the first that is not empty.
  bool next(Row& row);
  /// Reads the next row if it has a cell for each of `is_numeric`, and plain numbers where those say. They go
  /// to `numbers`, and the other cells to `others`.
  bool next_plain(std::span<const char> is_numeric, char mark, double* numbers, Cells& others);
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view next_cell();
  bool next_number(char mark, double& number);
  bool skip(char c);
  void skip_padding();

  std::string_view rest_;
  char separator_;
};

}  // namespace orrery::io
