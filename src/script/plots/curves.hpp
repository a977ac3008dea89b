#pragma once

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
};

/// Those that show a variable. A replicated one has several.
std::vector<runtime::Column> columns_of(const runtime::OutputList& list, const std::string& name);
/// Adds them as one more item.
void append(runtime::OutputList& list, const std::vector<runtime::Column>& columns);

/// The lists to draw: the run's own, with the extra curves whose variables it has recorded.
std::vector<runtime::OutputList> with_curves(std::span<const runtime::OutputList> lists,
                                             std::span<const ExtraCurve> curves);

}  // namespace orrery::script
