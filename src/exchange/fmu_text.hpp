#pragma once

#include <string>

#include "frontend/workspace.hpp"

namespace orrery::exchange {

/// The files of an FMU that are text.
struct FmuText {
  std::string identifier;
  std::string description;  ///< modelDescription.xml
  std::string source;       ///< Of the shared library, in C++17
};

/// `origin` says where the block is written.
FmuText to_fmu_text(const syntax::Block& block, frontend::Workspace& workspace, const std::string& origin);

}  // namespace orrery::exchange
