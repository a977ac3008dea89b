#pragma once

#include "script/session.hpp"

/// What keeps a console line from misleading its user about a run.
namespace orrery::script {

/// Throws if the line names an array whose elements a paused run has left at different times.
void check_reads_no_scattered(const syntax::Source& line, const Session& session);

/// A console line's `assignment` to `target`, which also notes the value. It objects if the segment is going
/// to replace that: with an error if a paused run would never see it.
Action watched(Action assignment, const syntax::Expr& target, const Context& context);

}  // namespace orrery::script
