#include "sbml/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"

namespace orrery::sbml {
namespace {

constexpr std::size_t kWidth = 110;
constexpr std::size_t kLastRemarkColumn = 60;

/// One line of plain words, which cannot end a comment or continue it.
std::string as_remark(std::string_view text) {
  constexpr std::size_t kLongest = 300;
  std::string line;
  for (const char c : io::printable_line(text)) {
    if (line.size() >= kLongest && !io::is_continuation(c)) return line + "...";
    if (c != ' ' || !(line.empty() || line.back() == ' ')) line += c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return line.ends_with('_') ? line + '.' : line;
}

/// The blank within the width at which the fewest brackets are open, or else the first one past it.
std::size_t break_in(std::string_view code, std::size_t room) {
  std::size_t best = std::string_view::npos;
  int least = 0;
  int depth = 0;
  for (std::size_t i = 1; i < code.size() && (i <= room || best == std::string_view::npos); ++i) {
    depth += static_cast<int>(code[i] == '(') - static_cast<int>(code[i] == ')');
    const bool is_gap =
        code[i] == ' ' && std::string_view("+-=<>").find(code[i - 1]) == std::string_view::npos;
    if (!is_gap || i < room / 3 || (best != std::string_view::npos && depth > least)) continue;
    best = i;
    least = depth;
  }
  return best;
}

std::string wrapped(std::string_view code) {
  const std::string indent(code.find_first_not_of(' ') + 4, ' ');
  std::string text;
  // A text is never broken, as the indent would become part of it.
  const bool has_text = code.find('\'') != std::string_view::npos;
  for (std::size_t room = kWidth - 2; code.size() > room + 2 && !has_text;
       room = kWidth - 2 - indent.size()) {
    const std::size_t end = break_in(code, room);
    if (end == std::string_view::npos) break;
    text.append(code.substr(0, end)).append(" _\n").append(indent);
    code.remove_prefix(end + 1);
  }
  return text.append(code);
}

}  // namespace

void Listing::paragraph(std::string_view heading) {
  flush();
  heading_ = heading;
}

void Listing::comment(std::string_view text) {
  if (std::string remark = as_remark(text); !remark.empty()) lines_.push_back({"", std::move(remark)});
}

void Listing::statement(std::string code, std::string_view remark) {
  lines_.push_back({std::move(code), as_remark(remark)});
}

void Listing::flush() {
  if (lines_.empty()) return;
  if (!text_.empty()) text_ += '\n';
  if (!heading_.empty()) text_ += "-- " + heading_ + '\n';
  std::size_t column = 0;
  for (const auto& [code, remark] : lines_) {
    if (!remark.empty() && code.size() <= kLastRemarkColumn) column = std::max(column, code.size());
  }
  for (const auto& [code, remark] : std::exchange(lines_, {})) {
    const bool is_beside = !code.empty() && !remark.empty() && code.size() <= column;
    if (is_beside) text_ += fmt::format("{:{}}   -- {}\n", code, column, remark);
    if (!is_beside && !remark.empty())
      text_ += code.substr(0, code.find_first_not_of(' ')) + "-- " + remark + '\n';
    if (!is_beside && !code.empty()) text_ += wrapped(code) + '\n';
  }
}

std::string Listing::text() && {
  flush();
  return std::move(text_);
}

}  // namespace orrery::sbml
