#pragma once

#include <string>

#include "frontend/workspace.hpp"
#include "syntax/program.hpp"

namespace orrery::diagram {

/// Answers an editor, in JSON. studio/src/diagram/protocol.ts has the types of both sides.
///
/// - With a `trail`, the answer is the drawing of the last sheet on it, or else of the program's last block.
/// - With a `gesture` too, it is the Outcome, and the drawing of its text.
/// - With `checks`, it is the sheet's algebraic loops, for the variables in `workspace`, and what keeps it
/// from
///   compiling.
std::string serve(const std::string& request, const syntax::Program& program, frontend::Workspace& workspace);

}  // namespace orrery::diagram
