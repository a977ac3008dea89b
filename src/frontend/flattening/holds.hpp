#pragma once

#include <span>
#include <unordered_set>
#include <vector>

#include "frontend/vocabulary.hpp"

namespace orrery::frontend {

/// Whether the `update` of a Delay makes it a hold: its value comes back to it, and is only kept or replaced
/// on the way, by `min`, `max`, choices and logic that does not invert it. Evaluating that twice gives the
/// same as once, so it needs no clock. The equations that assign `memories` give initial values, and do not
/// count.
bool is_hold(const Equation& update, std::span<const Equation> equations,
             const std::unordered_set<int>& memories);

/// Turns `y = f(memory)` and the update `memory = y` into `memory = f(memory)` and `y = memory`, if nothing
/// else needs the earlier value. The equations must be sorted.
void recur_in_place(std::vector<Equation>& equations, std::vector<Equation>& updates);

}  // namespace orrery::frontend
