#pragma once

#include <string>

#include "frontend/workspace.hpp"

namespace orrery::exchange {

/// A block's diagram in Graphviz's language. The blocks within it stay closed, and algebraic loops are red.
std::string to_dot(const syntax::Block& block, frontend::Workspace& workspace);

/// Lays a diagram out with Graphviz, in one of its formats, such as "svg".
std::string draw(const std::string& dot, const std::string& format);

}  // namespace orrery::exchange
