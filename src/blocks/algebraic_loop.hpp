#pragma once

#include <span>
#include <vector>

#include "blocks/constraints.hpp"

namespace orrery::blocks {

/// Each once, as `Block.signal`.
std::vector<std::string> signals_of(std::span<const Equation> loop, const Model& model);

/// Equations that, run in order, satisfy all those of `loop` at once. A linear loop is solved directly, and
/// any other by Newton's method. A run that cannot solve it stops with a fault. The loop may hold the
/// placeholders of some `constraints`.
std::vector<Equation> solve_loop(std::span<const Equation> loop, Model& model,
                                 std::span<const Constraints> constraints);

}  // namespace orrery::blocks
