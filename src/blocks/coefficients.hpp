#pragma once

#include <functional>
#include <vector>

#include "blocks/vocabulary.hpp"

namespace orrery::blocks {

/// What a section's coefficients may depend on.
struct Steady {
  int period = 0;       ///< The variable that holds delta_t
  Expr period_changes;  ///< True also at the first instant of a run
  std::function<bool(int variable)> is_parameter;
};

/// A filter's coefficients, such as exp(-k*delta_t), cost more than the filter and seldom change. This moves
/// the sorted equations that read only what is steady to the front, to run when some of that has changed.
void remember_coefficients(std::vector<Equation>& equations, const Steady& steady, Model& model);

}  // namespace orrery::blocks
