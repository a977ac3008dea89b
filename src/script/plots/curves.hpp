#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/observer.hpp"

namespace orrery::script {

/// A curve that the user wants besides those of the program.
struct ExtraCurve {
  std::string x;
  std::string y;
  bool apart = false;  ///< Against t, it joins the program's first time plot unless this is set
  std::optional<std::array<double, 2>> start;  ///< Of a run on the portrait of x and y
};

inline bool is_band_edge(const runtime::Column& column) {
  return column.role == runtime::Column::Role::BandBottom || column.role == runtime::Column::Role::BandTop;
}
/// As the list has it: `x` for `mean(x)`.
std::string subject_of(const runtime::Column& column);

/// Those that show a variable. A replicated one has several.
std::vector<runtime::Column> columns_of(const runtime::OutputList& list, const std::string& name);
/// Adds them as one more item.
void append(runtime::OutputList& list, const std::vector<runtime::Column>& columns);

/// Without what was recorded only for the curves.
runtime::OutputList without_curves(runtime::OutputList recorded, std::span<const ExtraCurve> curves);
/// The list that draws a curve. It has no columns if the run has not `recorded` its variables.
runtime::OutputList list_for(const ExtraCurve& curve, const runtime::OutputList& recorded);

}  // namespace orrery::script
