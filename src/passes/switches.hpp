#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Holds each comparison in a `when` condition through a step, and adds a ZeroCrossing for it.
void hold_conditions(Model& model);

/// The same for `term`, and for every jump that a derivative or a condition depends on. The model is then
/// smooth within each step.
void hold_all_switches(Model& model);

}  // namespace orrery::passes
