#include "diagram/trail.hpp"

#include <deque>

#include "diagram/reading.hpp"

namespace orrery::diagram {
namespace {

Trail calls_in(const std::string& sheet, const Catalogue& catalogue) {
  Trail calls;
  try {
    for (const Part& part : read_sheet(catalogue, sheet).parts) {
      if (!part.block.empty()) calls.push_back({part.block, part.id});
    }
  } catch (const syntax::Error&) {  // NOLINT(bugprone-empty-catch): what cannot be drawn leads nowhere
  }
  return calls;
}

}  // namespace

Trail checked(const Trail& wanted, const Catalogue& catalogue) {
  const auto is_broken = [&](const Crumb& caller, const Crumb& callee) {
    return std::ranges::count(calls_in(caller.sheet, catalogue), callee) == 0;
  };
  const bool holds = std::ranges::adjacent_find(wanted, is_broken) == wanted.end();
  if (holds && (wanted.size() > 1 || catalogue.segment(wanted[0].sheet) != nullptr)) return wanted;
  std::deque<Trail> open;
  for (const std::string& sheet : catalogue.sheets()) {
    if (catalogue.segment(sheet) != nullptr) open.push_back({{sheet}});
  }
  for (std::set<std::string> seen; !open.empty(); open.pop_front()) {
    if (open.front().back().sheet == wanted.back().sheet) return open.front();
    for (const Crumb& call : calls_in(open.front().back().sheet, catalogue)) {
      if (seen.insert(call.sheet).second) open.emplace_back(open.front()).push_back(call);
    }
  }
  return {{wanted.back().sheet}};
}

}  // namespace orrery::diagram
