#pragma once

#include <span>
#include <unordered_set>
#include <vector>

#include "blocks/constraints.hpp"

namespace orrery::blocks {

/// Orders equations so that each comes after those whose results it reads, and solves the loops among them.
/// One that assigns to one of the `memories` gives it its initial value, and gets the guard `is_first`.
/// `loops` receives the signals of each loop that outlasts the first run. The placeholders of the
/// `constraints` must be among the equations.
std::vector<Equation> sorted(std::span<const Equation> equations, const std::unordered_set<int>& memories,
                             const Expr& is_first, Model& model, std::vector<std::vector<std::string>>& loops,
                             std::span<const Constraints> constraints = {});

}  // namespace orrery::blocks
