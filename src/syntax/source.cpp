#include "syntax/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <utility>

#include "syntax/lexer.hpp"

namespace orrery::syntax {
namespace {

/// Takes lines from the start of `text`. Many messages may quote one long file, so it goes by blocks.
void skip_lines(std::string_view& text, int count) {
  constexpr int kBlock = 128;
  for (; count > kBlock && text.size() >= kBlock; text.remove_prefix(kBlock)) {
    unsigned char ends = 0;
    for (const char c : std::span(text).first<kBlock>()) ends += c == '\n' ? 1 : 0;
    count -= ends;
  }
  for (; count > 0 && !text.empty(); --count)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
}

/// The line, cut to the neighbourhood of the column if it is long, above a caret.
std::string excerpt(Location where) {
  constexpr std::size_t kReach = 100;
  const std::string_view line = line_at(where);
  if (line.empty()) return {};
  const std::size_t caret = std::min<std::size_t>(std::max(where.column, 1) - 1, line.size());
  std::size_t first = caret > kReach ? caret - kReach : 0;
  std::size_t last = std::min(line.size(), caret + kReach);
  while (first > 0 && continues_character(line[first])) --first;
  while (last < line.size() && continues_character(line[last])) ++last;

  std::string quoted = first > 0 ? "..." : "";
  std::string margin(quoted.size(), ' ');
  for (std::size_t i = first; i < last; ++i) {
    const bool control = std::iscntrl(static_cast<unsigned char>(line[i])) != 0;
    quoted += control ? ' ' : line[i];
    if (i < caret && !continues_character(line[i])) margin += ' ';
  }
  return fmt::format("\n{:5} | {}{}\n      | {}^", where.line, quoted, last < line.size() ? "..." : "",
                     margin);
}

/// Insertions, deletions, changes and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t k) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[k - 1]));
  };
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t k = 0; k <= b.size(); ++k) {
      if (i == 0 || k == 0) {
        cost[i][k] = i + k;
        continue;
      }
      cost[i][k] =
          std::min({cost[i - 1][k] + 1, cost[i][k - 1] + 1, cost[i - 1][k - 1] + (same(i, k) ? 0 : 1)});
      if (i > 1 && k > 1 && same(i, k - 1) && same(i - 1, k)) {
        cost[i][k] = std::min(cost[i][k], cost[i - 2][k - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string_view line_at(Location where) {
  std::string_view text = where.source->text;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  skip_lines(text, where.line - 1);
  text = text.substr(0, text.find('\n'));
  return text.substr(0, text.find('\r'));
}

std::string describe(Location where, std::string_view severity, std::string_view message,
                     std::string_view hint) {
  std::string text = fmt::format("{}: {}", severity, message);
  if (where.source != nullptr) {
    text = fmt::format("{}:{}:{}: {}{}", where.source->name, where.line, where.column, text, excerpt(where));
  }
  if (!hint.empty()) text += fmt::format("\nhint: {}", hint);
  return text;
}

Error::Error(Location where, std::string message, std::string hint)
    : std::runtime_error(describe(where, "error", message, hint)),
      file(where.source != nullptr ? where.source->name : ""),
      line(where.line),
      column(where.column),
      message(std::move(message)),
      hint(std::move(hint)) {}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates) {
  // What other languages call a function says more than its spelling does.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 12> kElsewhere = {
      {{"sign", "sgn"},
       {"signum", "sgn"},
       {"log10", "log"},
       {"trunc", "trnc"},
       {"rand", "ran"},
       {"randn", "gauss"},
       {"normal", "gauss"},
       {"clip", "clamp"},
       {"heaviside", "swtch"},
       {"std", "sd"},
       {"var", "variance"},
       {"arctan", "atan"}}};
  for (const auto& [theirs, ours] : kElsewhere) {
    if (name == theirs && std::ranges::count(candidates, ours) > 0)
      return fmt::format("did you mean '{}'?", ours);
  }
  const std::string* best = nullptr;
  std::size_t bound = std::min<std::size_t>(name.size() / 3, 3) + 1;
  for (const std::string& candidate : candidates) {
    const auto [shorter, longer] = std::minmax({name.size(), candidate.size()});
    if (candidate == name || longer - shorter >= bound) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < bound) {
      bound = distance;
      best = &candidate;
    }
  }
  return best != nullptr ? fmt::format("did you mean '{}'?", *best) : "";
}

}  // namespace orrery::syntax
