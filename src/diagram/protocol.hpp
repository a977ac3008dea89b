#pragma once

#include <string>

#include "frontend/workspace.hpp"
#include "syntax/program.hpp"

namespace orrery::diagram {

/// Answers an editor, in JSON. studio/src/diagram/protocol.ts has the types of both sides.
///
/// | The request has | The answer is |
/// |---|---|
/// | `trail` | The drawing of the last sheet on it, or of the program's last block if there is no such sheet
/// | | `gesture` too | The Outcome, and the drawing of its text | | `checks` too | The sheet's algebraic
/// loops, for the variables in `workspace`, and what keeps it from compiling |
std::string serve(const std::string& request, const syntax::Program& program, frontend::Workspace& workspace);

}  // namespace orrery::diagram
