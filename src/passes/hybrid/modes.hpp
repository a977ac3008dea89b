#pragma once

#include "passes/hybrid/extraction.hpp"
#include "passes/hybrid/switching.hpp"

namespace orrery::passes {

/// Brings a model whose `switches` have been extracted to the form x' = f(t, x, mode), with f smooth, and a
/// ZeroCrossing wherever a mode must change. If it can slide or assigns its states, it also gets an
/// EventIteration.
Switching add_modes(Model& model, std::vector<Switch> switches, Scope scope);

}  // namespace orrery::passes
