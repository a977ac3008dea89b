#pragma once

#include <vector>

#include "passes/hybrid/switch.hpp"

namespace orrery::passes {

/// Which switches get a mode.
enum class Scope {
  Conditions,   ///< The comparisons of `when`
  Assignments,  ///< Those, and the jumps and corners that an assignment to a state depends on
  All,          ///< Every jump and corner that a state, a `when` or a `term` depends on
};

/// Replaces the switches by their modes, and adds an equation for the argument of each.
std::vector<Switch> extract_switches(Model& model, Scope scope);

}  // namespace orrery::passes
