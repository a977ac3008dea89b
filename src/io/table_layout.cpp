#include "io/table_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <span>

#include "io/data_file.hpp"
#include "io/text.hpp"

namespace orrery::io {
namespace {

using syntax::Error;
using enum CellKind;

/// The layout is judged from this many rows.
constexpr std::size_t kSampleRows = 1000;

bool is_number(std::string_view cell) { return read_numeral(cell).has_value(); }

bool is_year(std::string_view cell) {
  return cell.size() == 4 && cell >= "1500" && cell <= "2500" &&
         cell.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_dash(std::string_view cell) { return cell == "-" || cell == "\u2013"; }

bool is_unit(std::string_view cell) {
  return (cell.starts_with('(') && cell.ends_with(')')) || (cell.starts_with('[') && cell.ends_with(']'));
}

bool holds_units(const Row& row) {
  return std::ranges::all_of(
      row.cells, [](std::string_view cell) { return cell.empty() || is_dash(cell) || is_unit(cell); });
}

/// Units without brackets stand right under a full row of names. They are shorter, or have a dash for none.
bool holds_units_of(const Row& row, const Row& names) {
  constexpr std::size_t kLongestUnit = 7;
  const auto extent = [](const Cells& cells) { return cells.back().end() - cells.front().begin(); };
  const bool is_short =
      extent(row.cells) < extent(names.cells) &&
      std::ranges::all_of(row.cells, [](std::string_view cell) { return cell.size() <= kLongestUnit; });
  return std::count(names.cells.back().end(), row.cells.front().begin(), '\n') == 1 && row.width > 1 &&
         row.cells.size() <= names.cells.size() && row.width >= names.cells.size() && !names.is_comment &&
         std::ranges::none_of(names.cells, &std::string_view::empty) &&
         (is_short || std::ranges::any_of(row.cells, is_dash));
}

/// A header such as `O2` is one slip from a number too, so a leading letter needs more evidence.
bool is_mistyped_value(std::string_view cell, bool has_text_above) {
  if (cell.empty() || cell == "(1)" || cell == "[1]") return false;
  if (syntax::read_date(cell) || (cell.starts_with('#') && cell.ends_with('!'))) return true;
  if (std::isalpha(static_cast<unsigned char>(cell[0])) == 0) {
    const bool is_annotated =
        is_number(cell.substr(0, cell.find(' '))) || is_number(cell.substr(1, cell.size() - 2));
    return is_nearly_number(cell) || (has_text_above && is_annotated);
  }
  if (cell == "inf" || cell == "Inf") return has_text_above;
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
  const auto is_data = [](const Row& line) { return kind_of(line.at(0)) != Text; };
  const auto data = std::ranges::find_if(lines, is_data);
  return data != lines.begin() && data != lines.end() && std::all_of(data, lines.end(), is_data) &&
         std::prev(data)->at(0).find(',') == std::string_view::npos;
}

/// Two for each value, and one for each word that stands for none. Blanks occur in dates and notes, so they
/// must yield nothing else.
int yield_of(const Row& row, char separator) {
  int yield = 0;
  for (const std::string_view cell : row.cells) {
    const CellKind kind = kind_of(cell);
    if (separator == ' ' && kind == Text) return 0;
    const bool may_belong_to_date = separator == ' ' && cell.find(':') != std::string_view::npos;
    yield += may_belong_to_date ? 0 : is_value(kind) ? 2 : kind == Missing ? 1 : 0;
  }
  return yield;
}

char find_separator(std::string_view text) {
  char best = '\t';
  int most = 0;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    int yield = 0;
    for (const Row& row : first_rows(text, separator)) yield += yield_of(row, separator);
    if (yield > most) best = separator;
    most = std::max(most, yield);
  }
  return best == ',' && is_one_column(text) ? '\t' : best;
}

/// The first row with values in the usual places. A title may hold a number, but seldom in that pattern.
/// Without any value, it is the first row that says that one is missing.
std::size_t first_typical_row(const std::vector<Row>& sample) {
  struct Pattern {
    std::size_t first = 0;
    std::size_t values = 0;
  };
  std::map<std::vector<std::size_t>, Pattern> patterns;
  Pattern usual{.first = sample.size()};
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (sample[i].is_comment) continue;
    std::vector<std::size_t> places;
    for (std::size_t k = 0; k < sample[i].cells.size(); ++k) {
      const CellKind kind = kind_of(sample[i].cells[k]);
      if (is_value(kind)) places.push_back(k);
      if (kind == Missing && usual.first == sample.size()) usual.first = i;
    }
    if (places.empty()) continue;
    Pattern& pattern = patterns.try_emplace(places, Pattern{.first = i}).first->second;
    pattern.values += places.size();
    if (pattern.values >= usual.values) usual = pattern;
  }
  return usual.first;
}

/// What most cells of each column are, gaps aside. A column of only gaps is Missing if any of them says so.
std::vector<CellKind> kinds_of(std::span<const Row> rows) {
  std::vector<std::map<CellKind, std::size_t>> counts;
  for (const Row& row : rows) {
    if (row.is_comment) continue;
    counts.resize(std::max(counts.size(), row.cells.size()));
    for (std::size_t k = 0; k < row.cells.size(); ++k) ++counts[k][kind_of(row.cells[k])];
  }
  std::vector<CellKind> kinds;
  for (auto& count : counts) {
    const CellKind value = count[Date] > count[Number] ? Date : Number;
    const CellKind gap = count[Missing] > 0 ? Missing : Empty;
    kinds.push_back(count[Text] > count[value] ? Text : count[value] > 0 ? value : gap);
  }
  return kinds;
}

class LayoutFinder {
 public:
  explicit LayoutFinder(const syntax::Source& source)
      : source_(source),
        layout_{.separator = find_separator(source.text)},
        sample_(first_rows(source.text, layout_.separator)),
        typical_(first_typical_row(sample_)) {}

  Layout find(Labels labels) && {
    if (typical_ == sample_.size()) {
      throw Error({&source_, 1, 1},
                  fmt::format("there is no row of numbers in the first {} rows", kSampleRows),
                  "a table has a header, then numbers between commas, semicolons or tabs");
    }
    layout_.kinds = kinds_of(std::span(sample_).subspan(typical_));
    find_header();
    if (labels == Labels::TextOrNumbers) find_header_of_numbers();
    find_header_of_years();
    const std::span<const Row> data = std::span(sample_).subspan(layout_.preamble);
    layout_.kinds = kinds_of(data);
    if (layout_.has_mixed_index) layout_.kinds[0] = Text;
    set_titles(data);
    find_spacing(data);
    return std::move(layout_);
  }

 private:
  [[nodiscard]] bool holds_values(std::size_t column) const {
    return layout_.kinds[column] != Text && layout_.kinds[column] != Empty;
  }

  /// The row's cells of one kind, in the columns that hold values.
  [[nodiscard]] std::vector<std::size_t> places_of(CellKind kind, const Row& row) const {
    std::vector<std::size_t> places;
    for (std::size_t k = 0; k < layout_.kinds.size(); ++k) {
      // A date may head a column of numbers.
      const CellKind found = kind_of(row.at(k));
      if (holds_values(k) && (found == Date && layout_.kinds[k] != Date ? Text : found) == kind)
        places.push_back(k);
    }
    return places;
  }

  /// Whether it names every column of values. R and pandas leave the cell above their row numbers empty.
  [[nodiscard]] bool is_full_header(const Row& row) const {
    const std::vector<std::size_t> empty = places_of(Empty, row);
    return !row.is_comment && !places_of(Text, row).empty() && places_of(Missing, row).empty() &&
           (empty.empty() || empty == std::vector<std::size_t>{0});
  }

  [[nodiscard]] bool is_as_wide_as_data(const Row& row) const {
    return row.width >= sample_[typical_].cells.size();
  }

  /// The header is the last row above the data that has text where they have values. A comment serves if
  /// there is no other. A row whose values are all missing is data.
  void find_header() {
    std::size_t& first = layout_.preamble;
    for (std::size_t i = 0; i < typical_; ++i) {
      const Row& row = sample_[i];
      const bool has_value = !places_of(Date, row).empty() || std::ranges::any_of(row.cells, is_number);
      const bool has_text = !places_of(Text, row).empty();
      const bool is_under_header = header_ != nullptr && is_full_header(*header_);
      if (row.is_comment) {
        if (!has_value && (header_ == nullptr || header_->is_comment)) header_ = &row;
        if (header_ == &row || first == i) first = i + 1;
      } else if (has_value || !has_text) {
        if (!has_text && is_as_wide_as_data(row) && is_under_header) return;
        const bool is_title = !has_value && places_of(Missing, row).empty() && !is_as_wide_as_data(row);
        if (is_title && first == i) first = i + 1;
      } else {
        check_lone_value(row, i);
        if (is_under_header) check_rival_header(row);
        const bool is_units = holds_units(row) ||
                              (header_ != nullptr && holds_units_of(row, *header_) && !has_mark_of_data(row));
        if (is_units && std::ranges::none_of(row.cells, is_unit) && std::ranges::none_of(row.cells, is_dash))
          guess(row, "is taken as units, not as data");
        // Under a full header, a row with gaps is faulty data.
        if (!is_units && is_under_header && is_as_wide_as_data(row) && !is_full_header(row)) return;
        if (!is_units && is_under_header && follows_header(row) && is_as_wide_as_data(*header_) &&
            row.width > 1)
          guess(row, "is taken as the header, and the line above as a title");
        if (!is_units) header_ = &row;
        if (!is_units || first == i) first = i + 1;
      }
    }
  }

  void guess(const Row& row, std::string_view what) {
    layout_.guesses.push_back(fmt::format("line {} {}", locate(source_, row.at(0)).line, what));
  }

  [[nodiscard]] bool follows_header(const Row& row) const {
    return &row == header_ + 1 && row.empty_rows_above == 0;
  }

  /// Right under a header, a row that also fills a column of text may be data with words for its values.
  void check_rival_header(const Row& row) const {
    const auto is_filled_text = [&](std::size_t k) {
      return layout_.kinds[k] == Text && kind_of(row.at(k)) == Text && !is_unit(row.at(k)) &&
             !header_->at(k).empty();
    };
    bool fills_text = false;
    for (std::size_t k = 0; k < layout_.kinds.size(); ++k) fills_text = fills_text || is_filled_text(k);
    if (!fills_text || !follows_header(row)) return;
    const std::size_t column = places_of(Text, row)[0];
    throw Error(locate(source_, row.at(column)),
                fmt::format("{} in column {} is not a number", quoted_start(row.at(column)), column + 1),
                "write NA if it is missing; put units in brackets, and an empty line under a title");
  }

  /// Units have a dash where there is none, but no `NA`, and do not look like dates.
  [[nodiscard]] bool has_mark_of_data(const Row& row) const {
    const auto says_missing = [&](std::size_t k) { return !is_dash(row.at(k)); };
    const auto starts_as_date = [&](std::size_t k) {
      return layout_.kinds[k] == Date && std::isdigit(static_cast<unsigned char>(row.at(k)[0])) != 0;
    };
    return std::ranges::any_of(places_of(Missing, row), says_missing) ||
           std::ranges::any_of(places_of(Text, row), starts_as_date);
  }

  /// Where a row has a single value, one slip turns it into text.
  void check_lone_value(const Row& row, std::size_t number) const {
    const std::vector<std::size_t> texts = places_of(Text, row);
    const bool is_next_to_data = number + 1 == typical_ || places_of(Text, sample_[number + 1]).empty();
    if (texts.size() != 1 || !is_next_to_data) return;
    const std::string_view cell = row.at(texts[0]);
    if (layout_.kinds[texts[0]] == Date || !is_mistyped_value(cell, number > 0)) return;
    throw Error(locate(source_, cell),
                fmt::format("{} in column {} is not a number", quoted_start(cell), texts[0] + 1),
                "correct it or, if it is the header, make it less like a number");
  }

  /// A first row of numbers labels the columns if its corner cell is unlike those below it, or is left out.
  void find_header_of_numbers() {
    if ((header_ != nullptr && is_full_header(*header_)) || layout_.preamble + 1 >= sample_.size()) return;
    const Row& row = sample_[layout_.preamble];
    const std::vector<CellKind> below = kinds_of(std::span(sample_).subspan(layout_.preamble + 1));
    const CellKind corner = kind_of(row.at(0));
    const bool lacks_corner = row.width + 1 == below.size() && below.size() > 2;
    const bool has_odd_corner = corner == Empty || (corner == Text && !below.empty() && is_value(below[0]) &&
                                                    !is_mistyped_value(row.at(0), false));
    const auto is_label = [](std::string_view cell) { return is_value(kind_of(cell)); };
    if (row.cells.size() < 2) return;
    const auto labels = std::span(row.cells).subspan(1);
    // Labels such as `0, 5, 10+` are known by standing again in the first column.
    layout_.has_mixed_index = !is_value(corner) && !std::ranges::all_of(labels, is_label) &&
                              std::ranges::equal(labels, std::span(sample_).subspan(layout_.preamble + 1), {},
                                                 {}, [](const Row& next) { return next.at(0); });
    if (!layout_.has_mixed_index &&
        !((lacks_corner || has_odd_corner) && std::ranges::all_of(labels, is_label)))
      return;
    header_ = &row;
    ++layout_.preamble;
    layout_.has_numbers_as_header = layout_.has_index = true;
  }

  /// A wide table has a name, and then a rising year above each column, as no row of its data has.
  void find_header_of_years() {
    if (layout_.has_numbers_as_header || (header_ != nullptr && is_full_header(*header_))) return;
    const auto holds_years = [](const Row& row) {
      Cells years;
      std::ranges::copy_if(row.cells, std::back_inserter(years), is_number);
      return years.size() > 1 && std::ranges::all_of(years, is_year) &&
             std::ranges::adjacent_find(years, std::greater_equal()) == years.end();
    };
    const std::span<const Row> rows = std::span(sample_).subspan(layout_.preamble);
    if (rows.size() < 2 || kind_of(rows[0].at(0)) != Text || !holds_years(rows[0]) ||
        std::ranges::any_of(rows.subspan(1), holds_years))
      return;
    header_ = rows.data();
    ++layout_.preamble;
    guess(*header_, "is taken as a header of years");
  }

  void find_spacing(std::span<const Row> data) {
    const std::span<const Row> spaced = data.subspan(layout_.preamble > 0 ? 0 : 1);
    layout_.is_double_spaced = data.size() > 1 && std::ranges::all_of(spaced, [](const Row& row) {
                                 return row.empty_rows_above == 1;
                               });
    if (layout_.is_double_spaced && layout_.titles.size() == 1)
      layout_.guesses.emplace_back(
          "every other line is empty, which is taken as spacing; write NA for a missing value");
  }

  [[nodiscard]] Cells without_comment_sign(const Row& header) const {
    Cells titles = header.cells;
    if (layout_.separator == ' ' && titles.front() == "#") {
      titles.erase(titles.begin());
    } else if (header.is_comment) {
      titles[0].remove_prefix(std::min(titles[0].find_first_not_of("# "), titles[0].size()));
    }
    return titles;
  }

  [[nodiscard]] bool is_quoted(std::string_view cell) const {
    return !cell.empty() && cell.data() > source_.text.data() && cell.data()[-1] == '"';
  }

  void set_titles(std::span<const Row> data) {
    // A longer row further down is a fault.
    std::size_t width = sample_[typical_].cells.size();
    if (header_ == nullptr || layout_.has_numbers_as_header)
      width = std::max(width, std::min(sample_[typical_].width, layout_.kinds.size()));
    if (layout_.has_numbers_as_header) width = std::max(width, data[0].cells.size());
    Cells& titles = layout_.titles;
    if (header_ != nullptr) titles = without_comment_sign(*header_);
    // R quotes the names of its rows, and writes no title above them.
    if (header_ != nullptr && titles.size() + 1 == width && header_->width == titles.size() &&
        is_quoted(data[0].at(0)) && is_quoted(titles[0]))
      titles.insert(titles.begin(), titles[0].substr(0, 0));
    // Blanks also split a title of several words, which would name its neighbours' columns.
    if (layout_.separator == ' ' && titles.size() > width) {
      std::erase_if(titles, is_unit);
      if (titles.size() != width) titles.clear();
    }
    if (std::max(titles.size(), width) > kMostColumns) {
      throw Error(locate(source_, sample_[typical_].at(0)),
                  fmt::format("a table has at most {} columns, but this has more", kMostColumns),
                  "put each quantity in a column, and each sample in a row");
    }
    layout_.has_index = layout_.has_index || (!titles.empty() && titles[0].empty());
    while (titles.size() < width) titles.push_back(data[0].at(titles.size()).substr(0, 0));
    layout_.kinds.resize(titles.size(), Empty);
    std::ranges::replace(layout_.kinds, Missing, Empty);
  }

  const syntax::Source& source_;
  Layout layout_;
  std::vector<Row> sample_;
  std::size_t typical_;
  const Row* header_ = nullptr;
};

}  // namespace

Layout find_layout(const syntax::Source& source, Labels labels) { return LayoutFinder(source).find(labels); }

}  // namespace orrery::io
