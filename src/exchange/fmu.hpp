#pragma once

#include <string>

#include "frontend/workspace.hpp"

namespace orrery::exchange {

/// The bytes of an FMI 2.0 co-simulation unit for this kind of machine. It runs `zip`, and the C++ compiler
/// that CXX names.
std::string to_fmu(const syntax::Block& block, frontend::Workspace& workspace, const std::string& origin);

}  // namespace orrery::exchange
