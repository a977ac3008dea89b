#pragma once

#include "script/host.hpp"
#include "syntax/program.hpp"

namespace orrery::script {

/// Warns of a line such as `k = CL/V` above a REPLICATE or `minimize` that varies CL, if the result depends
/// on k but not on CL. It goes by names, and keeps quiet where a jump or a file might hide a dependence.
void warn_of_stale_lines(const syntax::Program& program, Host& host);

}  // namespace orrery::script
