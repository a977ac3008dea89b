#include "io/rows.hpp"

#include <algorithm>

#include "io/data_file.hpp"

namespace orrery::io {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  for (;;) {
    if (!text.empty() && is_blank(text.front())) {
      text.remove_prefix(1);
    } else if (!text.empty() && is_blank(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      return text;
    }
  }
}

/// The quote that closes the one at the start. Two together stand for one, and close nothing.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != kNowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

}  // namespace

bool Rows::next(Row& row) {
  Cells& cells = row.cells;
  cells.clear();
  for (row.empty_rows_above = 0; !rest_.empty(); ++row.empty_rows_above) {
    skip_padding();
    const std::string_view line = rest_;
    row.width = 0;
    for (bool more = true; more; ++row.width) {
      const std::string_view cell = next_cell();
      if (cells.size() < kMostColumns + (cell.empty() ? 0 : 1)) cells.push_back(cell);
      if (cells.size() > kMostColumns) rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      more = !rest_.empty() && rest_.front() != '\n';
      if (!rest_.empty()) rest_.remove_prefix(1);
    }
    // That is how pandas writes a missing value in a lone column.
    if (row.width > 1 || !line.starts_with('"')) {
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
    }
    if (cells.empty()) continue;
    if (separator_ == ' ') row.width = cells.size();
    const bool is_sign_alone = cells[0] == "#" && (cells.size() == 1 || separator_ == ' ');
    row.is_comment = line.starts_with("# ") || (line.starts_with('#') && is_sign_alone);
    return true;
  }
  return false;
}

bool Rows::next_plain(std::span<const char> is_numeric, char mark, double* numbers, Cells& others) {
  Rows ahead = *this;
  others.clear();
  for (std::size_t i = 0; i < is_numeric.size(); ++i) {
    if (i > 0 && !ahead.skip(separator_)) return false;
    if (is_numeric[i] == 0) {
      others.push_back(ahead.next_cell());
    } else if (mark == separator_ || !ahead.next_number(mark, numbers[i])) {
      return false;
    }
  }
  ahead.skip(separator_);
  if (!ahead.skip('\n')) return false;
  *this = ahead;
  return true;
}

bool Rows::skip(char c) {
  if (!rest_.starts_with(c)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool Rows::next_number(char mark, double& number) {
  skip_padding();
  const bool is_quoted = skip('"');
  const char* const end = read_plain_number(rest_, mark, number);
  if (end == nullptr) return false;
  rest_ = {end, rest_.end()};
  if (is_quoted && !skip('"')) return false;
  if (separator_ != ' ') skip_padding();
  return true;
}

void Rows::skip_padding() {
  while (!rest_.empty() && (rest_.front() == ' ' || (rest_.front() == '\t' && separator_ != '\t'))) {
    rest_.remove_prefix(1);
  }
}

std::string_view Rows::next_cell() {
  const auto ends_cell = [this](char c) {
    return c == separator_ || c == '\n' || (separator_ == ' ' && c == '\t');
  };
  skip_padding();
  const std::size_t close = rest_.starts_with('"') ? closing_quote(rest_) : kNowhere;
  const std::string_view tail = rest_.substr(close == kNowhere ? 0 : close);
  const std::string_view raw(rest_.begin(), std::ranges::find_if(tail, ends_cell));
  rest_.remove_prefix(raw.size());
  const std::string_view cell = trimmed(raw);
  return close != kNowhere && cell.size() == close + 1 ? trimmed(cell.substr(1, close - 1)) : cell;
}

}  // namespace orrery::io
