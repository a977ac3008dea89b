#pragma once

#include <span>
#include <vector>

#include "frontend/workspace.hpp"

namespace orrery::frontend {

/// Each `?` among the statements.
std::vector<syntax::Location> open_ports_in(std::span<const syntax::Statement> statements);

/// Throws if there is one in the block, or in any that it calls.
void refuse_open_ports(const syntax::Block& block, const Definitions& definitions);

}  // namespace orrery::frontend
