#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// What the passes need to know of the integration rule.
struct Treatment {
  bool locates_switches = false;  ///< Steps end at every switch, and not just at those of `when`
  bool controls_error = false;
};

/// Rewrites a translated model into one that a stepper can integrate.
Model prepare(Model model, const Treatment& treatment);

}  // namespace orrery::passes
