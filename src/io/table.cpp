#include "io/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <span>

#include "io/data_file.hpp"
#include "io/reserve.hpp"
#include "io/rows.hpp"
#include "io/text.hpp"

namespace orrery::io {
namespace {

using syntax::Error;

/// The layout is judged from this many rows.
constexpr std::size_t kSampleRows = 1000;

bool is_number(std::string_view cell) { return read_numeral(cell).has_value(); }

bool stands_for_number(std::string_view cell) {
  constexpr auto kMarkers = std::to_array<std::string_view>(
      {"", "-", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "inf", "#N/A"});
  return std::ranges::count(kMarkers, cell) > 0 || (cell.starts_with('#') && cell.ends_with('!'));
}

/// A row whose values are all missing is still data, and must not pass for a header.
bool is_text(const Row& row) {
  return std::ranges::none_of(row, is_number) && !std::ranges::all_of(row, stands_for_number);
}

/// A spreadsheet's error values, such as `#N/A`, are no comments.
bool is_comment(const Row& row) {
  const std::string_view cell = row.front();
  return cell == "#" || (cell.starts_with('#') && (cell[1] == ' ' || (cell[1] >= 'a' && cell[1] <= 'z')));
}

bool is_unit(std::string_view cell) {
  return (cell.starts_with('(') && cell.ends_with(')')) || (cell.starts_with('[') && cell.ends_with(']'));
}

bool holds_units(const Row& row) {
  return std::ranges::all_of(row, [](std::string_view cell) { return cell.empty() || is_unit(cell); });
}

/// Units without brackets are short, and stand right under a full row of longer names.
bool holds_units_of(const Row& row, const Row& names) {
  constexpr std::size_t kLongestUnit = 7;
  const auto extent = [](const Row& cells) { return cells.back().end() - cells.front().begin(); };
  const bool is_adjacent = std::count(names.back().end(), row.front().begin(), '\n') == 1;
  return is_adjacent && row.size() > 1 && row.size() == names.size() && !is_comment(names) &&
         extent(row) < extent(names) && std::ranges::none_of(names, &std::string_view::empty) &&
         std::ranges::all_of(row, [](std::string_view cell) { return cell.size() <= kLongestUnit; });
}

/// A header such as `O2` is one slip from a number too, so a leading letter needs more evidence.
bool is_mistyped_value(std::string_view cell, bool has_text_above) {
  if (cell.empty() || cell == "(1)" || cell == "[1]") return false;
  if (std::isalpha(static_cast<unsigned char>(cell[0])) == 0) {
    const bool is_annotated =
        is_number(cell.substr(0, cell.find(' '))) || is_number(cell.substr(1, cell.size() - 2));
    return is_nearly_number(cell) || (has_text_above && is_annotated);
  }
  const bool resembles_digit = cell.find_first_of("lIOo") == 0;
  return is_nearly_number(cell) &&
         (cell.find_first_of(".,") != std::string_view::npos || (has_text_above && resembles_digit));
}

std::vector<Row> first_rows(std::string_view text, char separator) {
  constexpr std::size_t kSampleBytes = std::size_t{1} << 20U;
  std::vector<Row> sample;
  Rows rows(text.substr(0, text.find('\n', kSampleBytes)), separator);
  for (Row row; sample.size() < kSampleRows && rows.next(row);) sample.push_back(row);
  return sample;
}

/// Commas that split no header, and are part of one number in every row, are decimal commas.
bool is_one_column(std::string_view text) {
  const std::vector<Row> lines = first_rows(text, '\n');
  const auto holds_number = [](const Row& line) { return is_number(line[0]); };
  const auto data = std::ranges::find_if(lines, holds_number);
  return data != lines.begin() && data != lines.end() && std::all_of(data, lines.end(), holds_number) &&
         std::prev(data)->front().find(',') == std::string_view::npos;
}

/// The one that yields the most numbers. Blanks occur in dates and notes, so they must yield nothing else.
char find_separator(std::string_view text) {
  char best = '\t';
  std::ptrdiff_t most = 0;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    std::ptrdiff_t numbers = 0;
    for (const Row& row : first_rows(text, separator)) {
      const std::ptrdiff_t count = std::ranges::count_if(row, is_number);
      if (separator != ' ' || count == std::ssize(row)) numbers += count;
    }
    if (numbers > most) best = separator;
    most = std::max(most, numbers);
  }
  return best == ',' && is_one_column(text) ? '\t' : best;
}

/// The first row with numbers in the usual places. A title may hold a number, but seldom in that pattern.
std::size_t first_typical_row(const std::vector<Row>& sample) {
  struct Kind {
    std::size_t first = 0;
    std::size_t numbers = 0;
  };
  std::map<std::vector<std::size_t>, Kind> kinds;
  Kind usual{.first = sample.size()};
  for (std::size_t i = 0; i < sample.size(); ++i) {
    std::vector<std::size_t> places;
    for (std::size_t k = 0; k < sample[i].size(); ++k) {
      if (is_number(sample[i][k])) places.push_back(k);
    }
    if (places.empty() || is_comment(sample[i])) continue;
    Kind& kind = kinds.try_emplace(places, Kind{.first = i}).first->second;
    kind.numbers += places.size();
    if (kind.numbers >= usual.numbers) usual = kind;
  }
  return usual.first;
}

class TableReader {
 public:
  explicit TableReader(const syntax::Source& source)
      : source_(source), separator_(find_separator(source.text)) {}

  std::vector<Column> read() && {
    const std::vector<Row> sample = first_rows(source_.text, separator_);
    const std::size_t preamble = read_header(sample);
    Rows rows(source_.text, separator_);
    Row row;
    for (std::size_t i = 0; i < preamble; ++i) rows.next(row);
    find_decimal_mark(rows);
    reserve_columns();
    for (read_plain_rows(rows); rows.next(row); read_plain_rows(rows)) {
      if (!is_comment(row)) read_row(row);
    }
    return std::move(columns_);
  }

 private:
  [[nodiscard]] Error error(std::string_view cell, std::string message, std::string hint) const {
    return {locate(source_, cell), std::move(message), std::move(hint)};
  }

  /// Sets up the columns, and returns the number of rows above the data.
  std::size_t read_header(const std::vector<Row>& sample) {
    const std::size_t typical = first_typical_row(sample);
    if (typical == sample.size()) {
      throw Error({&source_, 1, 1},
                  fmt::format("there is no row of numbers in the first {} rows", kSampleRows),
                  "a table has a header, then numbers between commas, semicolons or tabs");
    }
    // The header is the last row of text above the data. A comment serves if there is no other.
    std::optional<std::size_t> header;
    std::size_t first = 0;
    for (std::size_t i = 0; i < typical; ++i) {
      const Row& row = sample[i];
      if (!is_text(row)) continue;
      const bool is_units = holds_units(row) || (header && holds_units_of(row, sample[*header]));
      if (!is_units && (!header || !is_comment(row) || is_comment(sample[*header]))) header = i;
      if (header == i || first == i) first = i + 1;
    }
    if (first > 0) check_first_value(std::span(sample).first(first), sample[typical]);
    set_up_columns(header ? titles_in(sample[*header], sample[typical]) : Row(), sample[typical]);
    return first;
  }

  /// With a single column of numbers, one slip turns the first row of data into text.
  void check_first_value(std::span<const Row> preamble, const Row& typical) const {
    if (std::ranges::count_if(typical, is_number) != 1) return;
    const auto column = static_cast<std::size_t>(std::ranges::find_if(typical, is_number) - typical.begin());
    const Row& last = preamble.back();
    if (column >= last.size() || !is_mistyped_value(last[column], preamble.size() > 1)) return;
    throw error(last[column],
                fmt::format("{} in column {} is not a number", quoted_start(last[column]), column + 1),
                "correct it or, if it is the header, make it less like a number");
  }

  [[nodiscard]] Row without_comment_sign(Row header) const {
    if (separator_ == ' ' && header.front() == "#") {
      header.erase(header.begin());
    } else if (is_comment(header)) {
      header[0].remove_prefix(std::min(header[0].find_first_not_of("# "), header[0].size()));
    }
    return header;
  }

  /// Blanks also split a title of several words, which would name its neighbours' columns. That is no header.
  [[nodiscard]] Row titles_in(const Row& header, const Row& typical) const {
    Row titles = without_comment_sign(header);
    if (separator_ != ' ' || titles.size() <= typical.size()) return titles;
    std::erase_if(titles, is_unit);
    return titles.size() == typical.size() ? titles : Row();
  }

  void set_up_columns(const Row& header, const Row& typical) {
    const std::size_t count = std::max(header.size(), typical.size());
    if (count > kMostColumns) {
      throw error(typical[0], fmt::format("a table has at most {} columns, but this has more", kMostColumns),
                  "put each quantity in a column, and each sample in a row");
    }
    Locator locate_title(source_);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view title = i < header.size() ? header[i] : typical[i].substr(0, 0);
      is_numeric_.push_back(i < typical.size() && is_number(typical[i]) ? 1 : 0);
      // R and pandas leave the first cell of the header empty, above their row numbers.
      const bool is_index = i == 0 && title.empty() && !header.empty() && is_numeric_[0] != 0;
      columns_.push_back({std::string(is_index ? "row" : title), locate_title(title)});
    }
  }

  /// The first cell that can be read in only one way decides. Failing that, the separator's custom does.
  void find_decimal_mark(Rows rows) {
    for (Row row; rows.next(row);) {
      if (is_comment(row)) continue;
      for (const std::string_view cell : row) {
        const std::optional<Numeral> numeral = read_numeral(cell);
        if (!numeral || numeral->mark == 0 || numeral->is_ambiguous) continue;
        mark_ = numeral->mark;
        return;
      }
    }
    mark_ = separator_ == ';' ? ',' : '.';
  }

  void reserve_columns() {
    const std::string& text = source_.text;
    // A sample of the bytes tells the number of lines well enough.
    std::size_t lines = 0;
    for (std::size_t i = 0; i < text.size(); i += 101) lines += text[i] == '\n' ? 110 : 0;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (is_numeric_[i] != 0)
        reserve(columns_[i].values, std::min(lines, text.size() / (2 * columns_.size())));
    }
  }

  /// Stops before the first row that needs a closer look.
  void read_plain_rows(Rows& rows) {
    const auto is_suspect = [](std::string_view cell) { return cell.starts_with('#') || is_number(cell); };
    numbers_.resize(columns_.size());
    Row others;
    for (Rows ahead = rows; ahead.next_plain(is_numeric_, mark_, numbers_.data(), others); rows = ahead) {
      if (std::ranges::any_of(others, is_suspect)) return;
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (is_numeric_[i] != 0) columns_[i].values.push_back(numbers_[i]);
      }
    }
  }

  void read_row(const Row& row) {
    if (row.size() > columns_.size()) {
      throw error(row[columns_.size()],
                  fmt::format("this row has more cells than the table's {} columns", columns_.size()),
                  "remove the extra cells, or give them a header");
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view cell = i < row.size() ? row[i] : row.back().substr(row.back().size());
      if (is_numeric_[i] != 0) {
        columns_[i].values.push_back(value_of(cell, i));
      } else if (is_number(cell)) {
        throw error(cell, fmt::format("column {} has a number here, but text or gaps in other rows", i + 1),
                    "give it a number in every row, or remove it");
      }
    }
  }

  [[nodiscard]] double value_of(std::string_view cell, std::size_t column) const {
    if (cell.empty()) {
      throw error(cell, fmt::format("the cell in column {} is empty", column + 1),
                  "fill it in, or remove its row");
    }
    const std::optional<Numeral> numeral = read_numeral(cell);
    if (!numeral) {
      throw error(cell, fmt::format("{} in column {} is not a number", quoted_start(cell), column + 1),
                  "correct it, or remove its row");
    }
    if (numeral->mark == 0 || numeral->mark == mark_) return numeral->value;
    const std::string_view expected = mark_ == '.' ? "points" : "commas";
    throw error(cell,
                numeral->is_ambiguous
                    ? fmt::format("{} is ambiguous: its mark may be decimal, or may group thousands",
                                  quoted_start(cell))
                    : fmt::format("{} does not fit a table with decimal {}", quoted_start(cell), expected),
                fmt::format("write every number with decimal {}, and without grouping", expected));
  }

  const syntax::Source& source_;
  char separator_;
  char mark_ = '.';
  std::vector<Column> columns_;
  std::vector<char> is_numeric_;
  std::vector<double> numbers_;
};

}  // namespace

std::vector<Column> read_table(const syntax::Source& source) { return TableReader(source).read(); }

bool is_nearly_number(std::string_view cell) {
  constexpr std::size_t kLongest = 40;
  if (cell.size() > kLongest) return false;
  for (std::size_t at = 0, end = 0; at < cell.size(); at = end) {
    for (++end; end < cell.size() && is_continuation(cell[end]);) ++end;
    if (is_number(fmt::format("{}{}", cell.substr(0, at), cell.substr(end)))) return true;
  }
  return false;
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
