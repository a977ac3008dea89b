#include "io/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "io/data_file.hpp"
#include "io/date_column.hpp"
#include "io/reserve.hpp"
#include "io/table_layout.hpp"
#include "io/text.hpp"
#include "syntax/missing.hpp"

namespace orrery::io {
namespace {

using syntax::Error;
using enum CellKind;

class TableReader {
 public:
  TableReader(const syntax::Source& source, Labels labels)
      : source_(source), layout_(find_layout(source, labels)), kinds_(layout_.kinds) {}

  Table read() && {
    set_up_columns();
    Rows rows(source_.text, layout_.separator);
    Row row;
    for (std::size_t i = 0; i < layout_.preamble; ++i) rows.next(row);
    find_decimal_mark(rows);
    reserve_columns();
    for (read_plain_rows(rows); rows.next(row); read_plain_rows(rows)) {
      if (!row.is_comment) read_row(row);
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      dates_[i].finish(columns_[i]);
      if (kinds_[i] == Empty && columns_[i].header.empty() && columns_.size() > 1) leave_out(i);
    }
    if (std::ranges::all_of(columns_, &Column::is_text)) {
      throw Error({&source_, 1, 1}, "no column of this table holds numbers",
                  "a table has a header, then numbers between commas, semicolons or tabs");
    }
    return {std::move(columns_), layout_.has_numbers_as_header, std::move(layout_.guesses)};
  }

 private:
  [[nodiscard]] Error error(std::string_view cell, std::string message, std::string hint) const {
    return {locate(source_, cell), std::move(message), std::move(hint)};
  }

  void set_up_columns() {
    Locator locate_title(source_);
    for (const std::string_view title : layout_.titles) {
      is_numeric_.push_back(kinds_[columns_.size()] == Number ? 1 : 0);
      columns_.push_back({std::string(title), locate_title(title)});
      dates_.emplace_back(source_, columns_.size());
    }
    columns_[0].is_index = layout_.has_index;
    if (layout_.has_index && columns_[0].header.empty() && is_value(kinds_[0])) columns_[0].header = "row";
  }

  /// The first cell that can be read in only one way decides. Failing that, the separator's custom does.
  void find_decimal_mark(Rows rows) {
    mark_ = layout_.separator == ';' ? ',' : '.';
    const std::string_view rest = rows.rest();
    const bool has_commas = rest.find(layout_.separator == ',' ? '"' : ',') != std::string_view::npos;
    if (!has_commas && rest.find('.') == std::string_view::npos) return;
    for (Row row; rows.next(row);) {
      if (row.is_comment) continue;
      for (const std::string_view cell : row.cells) {
        if (std::ranges::none_of(cell, [](char c) { return c == '.' || c == ','; })) continue;
        const std::optional<Numeral> numeral = read_numeral(cell);
        if (!numeral || numeral->mark == 0 || numeral->is_ambiguous) continue;
        mark_ = numeral->mark;
        is_mark_certain_ = true;
        return;
      }
    }
  }

  void reserve_columns() {
    const std::string& text = source_.text;
    // A sample of the bytes tells the number of lines well enough.
    std::size_t lines = 0;
    for (std::size_t i = 0; i < text.size(); i += 101) lines += text[i] == '\n' ? 110 : 0;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (is_value(kinds_[i]))
        reserve(columns_[i].values, std::min(lines, text.size() / (2 * columns_.size())));
    }
  }

  /// Stops before the first row that needs a closer look.
  void read_plain_rows(Rows& rows) {
    if (std::ranges::count(is_numeric_, 1) == 0) return;
    numbers_.resize(columns_.size());
    for (Rows ahead = rows; ahead.next_plain(is_numeric_, mark_, numbers_.data(), others_); rows = ahead) {
      if (is_numeric_[0] == 0 && others_[0].starts_with('#')) return;
      auto other = others_.begin();
      for (std::size_t i = 0; i < columns_.size(); ++i)
        is_numeric_[i] != 0 ? columns_[i].values.push_back(numbers_[i]) : read_cell(*other++, i);
    }
  }

  void read_row(const Row& row) {
    if (row.cells.size() > columns_.size()) {
      throw error(row.cells[columns_.size()],
                  fmt::format("this row has more cells than the table's {} columns", columns_.size()),
                  "remove the extra cells, or give them a header");
    }
    if (row.width < columns_.size()) check_short_row(row);
    // A spreadsheet saves an empty cell of a lone column as an empty line.
    if (columns_.size() == 1 && !layout_.is_double_spaced &&
        (layout_.preamble > 0 || !columns_[0].is_text())) {
      for (std::size_t i = 0; i < row.empty_rows_above; ++i) read_cell({}, 0);
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) read_cell(row.at(i), i);
  }

  /// Some programs leave out the empty cells at the end of a row. Between blanks, any cell may be the one
  /// that is lacking, and a row without a value is a remark.
  void check_short_row(const Row& row) const {
    const auto kinds = std::span(kinds_);
    if (std::ranges::none_of(kinds.subspan(row.width), is_value)) return;
    if (layout_.separator != ' ' && std::ranges::any_of(kinds.first(row.width), is_value)) return;
    throw error(row.at(row.width),
                fmt::format("this row has only {} of the table's {} cells", row.width, columns_.size()),
                "write NA for a value that is missing, and start a remark with `# `");
  }

  void read_cell(std::string_view cell, std::size_t i) {
    Column& column = columns_[i];
    if (kinds_[i] != Text && is_missing_cell(cell)) {
      column.values.push_back(syntax::kMissing);
      ++column.missing;
      return;
    }
    if (kinds_[i] == Empty) {
      kinds_[i] = is_nearly_number(cell) && kind_of(cell) == Text ? Number : kind_of(cell);
      if (kinds_[i] == Text) leave_out(i);
    }
    if (kinds_[i] == Number) {
      column.values.push_back(value_of(cell, i));
    } else if (kinds_[i] == Date) {
      dates_[i].add(cell, column);
    } else if (read_numeral(cell) && !(i == 0 && layout_.has_mixed_index)) {
      throw error(cell, fmt::format("column {} has a number here, but text in other rows", i + 1),
                  "give it a number or NA in every row, or remove it");
    }
  }

  void leave_out(std::size_t i) {
    columns_[i].values = std::vector<double>();
    columns_[i].missing = 0;
  }

  [[nodiscard]] double value_of(std::string_view cell, std::size_t column) const {
    const std::optional<Numeral> numeral = read_numeral(cell);
    if (!numeral) {
      throw error(cell, fmt::format("{} in column {} is not a number", quoted_start(cell), column + 1),
                  cell.starts_with('#') && !cell.ends_with('!') ? "a comment starts with `# `, outside quotes"
                                                                : "correct it, or write NA if it is missing");
    }
    if (numeral->mark == 0 || numeral->mark == mark_) return numeral->value;
    // Its mark groups thousands, then.
    if (numeral->is_ambiguous && is_mark_certain_) return std::round(1000 * numeral->value);
    const std::string_view expected = mark_ == '.' ? "points" : "commas";
    throw error(cell,
                numeral->is_ambiguous
                    ? fmt::format("{} is ambiguous: its mark may be decimal, or may group thousands",
                                  quoted_start(cell))
                    : fmt::format("{} does not fit a table with decimal {}", quoted_start(cell), expected),
                fmt::format("write every number with decimal {}, and without grouping", expected));
  }

  const syntax::Source& source_;
  Layout layout_;
  std::vector<CellKind> kinds_;  ///< A column is Empty until its first cell that is not missing
  char mark_ = '.';
  bool is_mark_certain_ = false;
  std::vector<Column> columns_;
  std::vector<DateColumn> dates_;
  std::vector<char> is_numeric_;
  std::vector<double> numbers_;
  Cells others_;
};

}  // namespace

Table read_table(const syntax::Source& source, Labels labels) { return TableReader(source, labels).read(); }

std::string count_of_missing(const std::vector<Column>& columns) {
  constexpr std::size_t kMostListed = 8;
  std::size_t total = 0;
  std::size_t listed = 0;
  std::string list;
  for (const Column& column : columns) {
    total += column.missing;
    if (column.missing == 0 || column.header.empty() || ++listed > kMostListed) continue;
    list +=
        fmt::format("{} {} of '{}'", list.empty() ? ":" : ",", column.missing, printable_line(column.header));
  }
  if (total == 0) return {};
  return fmt::format("{} {} missing{}{}", total, total == 1 ? "cell is" : "cells are", list,
                     listed > kMostListed ? ", ..." : "");
}

std::string name_from_header(std::string_view header) {
  if (header.ends_with(')') || header.ends_with(']')) {
    const char closer = header.back();
    const char opener = closer == ')' ? '(' : '[';
    std::size_t at = header.size() - 1;
    for (int depth = 1; depth > 0 && at > 0;) {
      --at;
      depth += static_cast<int>(header[at] == closer) - static_cast<int>(header[at] == opener);
    }
    if (at > 0) header = header.substr(0, header.find_last_not_of(" \t\n", at - 1) + 1);
  }
  std::string name;
  for (const char c : printable_line(header)) {
    if (!is_continuation(c)) name += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '$' ? c : '_';
  }
  // A name starts with a letter, and a last `_` would join two lines of a program.
  name.erase(name.find_last_not_of('_') + 1);
  name.erase(0, name.find_first_not_of('_'));
  return !name.empty() && std::isalpha(name[0]) == 0 ? "column_" + name : name;
}

}  // namespace orrery::io
