#include "io/csv_writer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "io/number.hpp"

namespace orrery::io {
namespace {

void append_label(std::string& line, std::string_view label) {
  const bool quoted = label.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  const bool looks_like_formula = label.find_first_of("=+-@\t\r") == 0;
  if (quoted) line += '"';
  if (looks_like_formula) line += '\'';
  for (const char c : label) line.append(c == '"' ? 2 : 1, c);
  if (quoted) line += '"';
}

/// What a column of dates needs, or nothing if it has to be written as numbers.
std::optional<syntax::DateDetail> detail_for(const CsvWriter::Values& column) {
  if (column.quantity == syntax::Quantity::Number) return std::nullopt;
  auto detail = syntax::DateDetail::Day;
  for (const double value : column.values) {
    if (std::isnan(value)) continue;
    if (!syntax::is_in_calendar(value) || (column.quantity == syntax::Quantity::TimeOfDay && value < 0))
      return std::nullopt;
    detail = std::max(detail, syntax::detail_of(value));
  }
  // Programs expect a time to have its seconds.
  return detail == syntax::DateDetail::Minute ? syntax::DateDetail::Second : detail;
}

}  // namespace

CsvWriter::CsvWriter(std::filesystem::path path, syntax::Location where) : file_(std::move(path), where) {}

void CsvWriter::header(std::span<const std::string> labels) {
  std::string line = std::exchange(started_, true) ? "\n" : "";
  for (const std::string& label : labels) {
    append_label(line, label);
    line += &label == &labels.back() ? '\n' : ',';
  }
  file_.write(line);
}

void CsvWriter::rows(std::span<const double> values, std::size_t width,
                     std::span<const std::size_t> columns) {
  text_.resize(std::max(text_.size(), values.size() / width * columns.size() * kNumberRoom));
  char* end = text_.data();
  for (std::size_t row = 0; row < values.size(); row += width) {
    for (const std::size_t column : columns) {
      if (!std::isnan(values[row + column])) end = write_number(end, values[row + column]);
      *end++ = ',';
    }
    end[-1] = '\n';
  }
  file_.write({text_.data(), end});
}

void CsvWriter::columns(std::span<const Values> columns) {
  std::vector<std::optional<syntax::DateDetail>> details;
  std::ranges::transform(columns, std::back_inserter(details), detail_for);
  for (std::size_t row = 0; row < columns[0].values.size(); ++row) {
    const bool is_empty =
        std::ranges::all_of(columns, [row](const Values& column) { return std::isnan(column.values[row]); });
    text_.clear();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double value = columns[i].values[row];
      if (std::isnan(value)) {
        text_ += is_empty ? "NA" : "";
      } else if (const std::optional<syntax::DateDetail> detail = details[i]) {
        const bool is_date = columns[i].quantity == syntax::Quantity::Date;
        text_ += is_date ? syntax::date_text(value, *detail) : syntax::time_text(value, *detail);
      } else {
        append_number(text_, value);
      }
      text_ += ',';
    }
    text_.back() = '\n';
    file_.write(text_);
  }
}

}  // namespace orrery::io
