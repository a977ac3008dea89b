#include "io/cell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/data_file.hpp"
#include "io/text.hpp"
#include "syntax/date.hpp"

namespace orrery::io {

bool is_missing_cell(std::string_view cell) {
  // Not `Na`, which heads a column of sodium.
  constexpr auto kMarkers = std::to_array<std::string_view>(
      {"",     "NA",   ".",    "NaN", "nan", "NAN",    "-nan",   "-NaN",    "na",      "N/A",    "n/a",
       "N.A.", "n.a.", "#N/A", "#NA", "#NV", "<NA>",   "NaT",    "null",    "NULL",    "Null",   "None",
       "\\N",  "?",    "-",    "--",  "..",  "\u2013", "\u2014", "missing", "Missing", "MISSING"});
  return std::ranges::find(kMarkers, cell) != kMarkers.end();
}

CellKind kind_of(std::string_view cell) {
  if (is_missing_cell(cell)) return cell.empty() ? CellKind::Empty : CellKind::Missing;
  if (read_numeral(cell)) return CellKind::Number;
  const std::optional<syntax::DateText> date = syntax::read_date(cell);
  return date && date->exists() ? CellKind::Date : CellKind::Text;
}

bool is_nearly_number(std::string_view cell) {
  constexpr std::size_t kLongest = 40;
  if (cell.size() > kLongest) return false;
  for (std::size_t at = 0, end = 0; at < cell.size(); at = end) {
    for (++end; end < cell.size() && is_continuation(cell[end]);) ++end;
    if (read_numeral(fmt::format("{}{}", cell.substr(0, at), cell.substr(end)))) return true;
  }
  return false;
}

}  // namespace orrery::io
