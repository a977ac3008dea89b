#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "syntax/segment.hpp"

namespace orrery::frontend {

using SignalNames = std::unordered_map<const syntax::Expr*, std::string>;

/// Names each operation and call in the equations and output lists. The whole right side of `y = ...` is `y`,
/// and what is within it is `y$1`, `y$2` and so on. Diagrams and taps know unnamed signals by these.
SignalNames name_signals(std::span<const syntax::Statement> statements);

}  // namespace orrery::frontend
