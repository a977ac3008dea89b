#pragma once

#include "passes/hybrid/switching.hpp"

/// Forward sensitivity analysis. The derivatives of the states by each parameter are states too, so every
/// rule integrates them under its error control. They are those of the model as it runs, with its modes and
/// slides.
namespace orrery::passes {

/// Throws where a derivative would be wrong. It takes the model as it was translated.
void check_sensitivities(const Model& model, bool locates_switches);

/// Gives the results of `sensitivity` their values. The passes have added the variables from `first_added`
/// on.
void add_sensitivities(Model& model, const Switching& switching, int first_added, bool locates_switches);

}  // namespace orrery::passes
