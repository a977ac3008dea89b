#include "io/csv_writer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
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

void CsvWriter::row(std::span<const double> values) {
  all_columns_.resize(values.size());
  std::iota(all_columns_.begin(), all_columns_.end(), 0);
  if (!values.empty()) rows(values, values.size(), all_columns_);
}

}  // namespace orrery::io
