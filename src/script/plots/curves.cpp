#include "script/plots/curves.hpp"

#include <algorithm>

namespace orrery::script {
namespace {

using Kind = syntax::Output::Kind;

bool shows(const runtime::Column& column, const std::string& name) {
  return column.label == (column.role == runtime::Column::Role::Mean ? "mean(" + name + ')' : name);
}

}  // namespace

std::vector<runtime::Column> columns_of(const runtime::OutputList& list, const std::string& name) {
  const auto named =
      std::ranges::find_if(list.columns, [&](const auto& column) { return shows(column, name); });
  std::vector<runtime::Column> found;
  if (named == list.columns.end()) return found;
  std::ranges::copy_if(list.columns, std::back_inserter(found),
                       [&](const runtime::Column& column) { return column.item == named->item; });
  return found;
}

void append(runtime::OutputList& list, const std::vector<runtime::Column>& columns) {
  const std::size_t item = list.columns.empty() ? 0 : list.columns.back().item + 1;
  for (const runtime::Column& column : columns) list.columns.emplace_back(column).item = item;
}

std::vector<runtime::OutputList> with_curves(std::span<const runtime::OutputList> lists,
                                             std::span<const ExtraCurve> curves) {
  static const syntax::Output kAgainstTime{.kind = Kind::Dispt};
  static const syntax::Output kPhasePlane{.kind = Kind::Dispxy};

  std::vector<runtime::OutputList> drawn(lists.begin(), lists.end());
  if (drawn.empty() || drawn.back().statement != nullptr) return drawn;
  const runtime::OutputList& recorded = lists.back();
  // What was recorded only for the curves is not drawn a second time.
  const auto is_for_curve = [&](const runtime::Column& column) {
    return std::ranges::any_of(curves,
                               [&](const auto& c) { return shows(column, c.x) || shows(column, c.y); });
  };
  const auto is_named = [](const runtime::Column& column) {
    return column.role == runtime::Column::Role::Value || column.role == runtime::Column::Role::Mean;
  };
  const auto is_covered = [&](const runtime::Column& column) {
    return !is_named(column) || is_for_curve(column);
  };
  if (drawn.size() > 1 && std::ranges::all_of(recorded.columns, is_covered)) drawn.pop_back();

  const auto first_history =
      std::ranges::find_if(drawn,
                           [](const runtime::OutputList& list) {
                             return list.statement == nullptr || list.statement->kind == Kind::Dispt;
                           }) -
      drawn.begin();
  const bool has_history = first_history < std::ssize(drawn);
  for (const ExtraCurve& curve : curves) {
    const std::vector<runtime::Column> x = columns_of(recorded, curve.x);
    const std::vector<runtime::Column> y = columns_of(recorded, curve.y);
    if (y.empty() || (x.empty() && curve.x != "t")) continue;
    if (x.empty() && has_history && !curve.apart) {
      if (columns_of(drawn[first_history], curve.y).empty()) append(drawn[first_history], y);
      continue;
    }
    append(drawn.emplace_back(runtime::OutputList{x.empty() ? &kAgainstTime : &kPhasePlane, {}}), x);
    append(drawn.back(), y);
  }
  return drawn;
}

}  // namespace orrery::script
