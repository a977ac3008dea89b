#pragma once

#include <cstddef>

#include "syntax/program.hpp"

namespace orrery::api {

/// The first command of the script from which no `minimize` lies ahead, whether in the script itself, in a
/// loop around the command or in a procedure that is called. 0 if there is none at all.
std::size_t end_of_tuning(const syntax::Program& program);

}  // namespace orrery::api
