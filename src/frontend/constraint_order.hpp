#pragma once

#include <vector>

#include "frontend/workspace.hpp"

namespace orrery::frontend {

/// Among differential equations a constraint holds at all times, wherever it is written. So each `solve`
/// moves above the first statement that reads its unknowns, with the assignments that it needs. Those that
/// depend on the unknowns themselves become its definitions. One stays where a guard or a second assignment
/// is in the way.
std::vector<syntax::Statement> with_constraints_first(std::vector<syntax::Statement> statements,
                                                      const Workspace& workspace);

}  // namespace orrery::frontend
