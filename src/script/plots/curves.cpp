#include "script/plots/curves.hpp"

#include <algorithm>

namespace orrery::script {
namespace {

using Kind = syntax::Output::Kind;

bool shows(const runtime::Column& column, const std::string& name) { return subject_of(column) == name; }

/// The name itself, or the elements that the run has recorded of a signal that is an array.
std::vector<std::string> names_within(const std::string& name, const runtime::OutputList& recorded) {
  std::vector<std::string> names;
  for (const runtime::Column& column : recorded.columns) {
    const std::string subject = subject_of(column);
    if (subject.starts_with(name + '[') && std::ranges::count(names, subject) == 0) names.push_back(subject);
  }
  return names.empty() || name.find('.') == std::string::npos ? std::vector{name} : names;
}

}  // namespace

std::string subject_of(const runtime::Column& column) {
  constexpr std::size_t kOpening = std::string_view("mean(").size();
  const std::string& label = column.label;
  return column.role == runtime::Column::Role::Mean ? label.substr(kOpening, label.size() - kOpening - 1)
                                                    : label;
}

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

runtime::OutputList without_curves(runtime::OutputList recorded, std::span<const ExtraCurve> curves) {
  for (const ExtraCurve& curve : curves) {
    std::vector<std::string> names = names_within(curve.y, recorded);
    names.push_back(curve.x);
    for (const std::string& name : names) {
      const std::vector<runtime::Column> own = columns_of(recorded, name);
      if (curve.start || own.empty() || own[0].item < recorded.unlisted) continue;
      std::erase_if(recorded.columns,
                    [&](const runtime::Column& column) { return column.item == own[0].item; });
    }
  }
  return recorded;
}

runtime::OutputList list_for(const ExtraCurve& curve, const runtime::OutputList& recorded) {
  static const syntax::Output kAgainstTime{.kind = Kind::Dispt};
  static const syntax::Output kPhasePlane{.kind = Kind::Dispxy};

  const std::vector<runtime::Column> x = columns_of(recorded, curve.x);
  const std::vector<std::string> ys = names_within(curve.y, recorded);
  runtime::OutputList list{x.empty() ? &kAgainstTime : &kPhasePlane, {}};
  if (curve.start || columns_of(recorded, ys[0]).empty() || (x.empty() && curve.x != "t")) return list;
  append(list, x);
  for (const std::string& y : ys) append(list, columns_of(recorded, y));
  return list;
}

}  // namespace orrery::script
