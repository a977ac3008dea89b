#pragma once

#include "frontend/workspace.hpp"

namespace orrery::frontend {

/// The signals of a block and of the program's own blocks that it calls, to a `depth`. It tells that a call
/// is past the limit without expanding it.
double count_signals(const syntax::Block& block, Workspace& workspace, int depth);

}  // namespace orrery::frontend
