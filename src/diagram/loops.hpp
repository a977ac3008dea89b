#pragma once

#include "diagram/sheet.hpp"
#include "frontend/workspace.hpp"

namespace orrery::diagram {

/// Marks the wires of a block's algebraic loops, as the compiler finds them, and sets the sheet's note.
/// Returns the error that keeps the block from compiling with numbers for its inputs, if there is one.
std::optional<syntax::Error> mark_loops(Sheet& sheet, const syntax::Block& block,
                                        frontend::Workspace& workspace);

}  // namespace orrery::diagram
