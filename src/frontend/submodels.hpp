#pragma once

#include <functional>
#include <span>
#include <vector>

#include "frontend/workspace.hpp"

namespace orrery::frontend {

/// Calls `visitor` on each outermost expression of a statement, and of the statements in its body.
void for_each_expression(syntax::Statement& statement, const std::function<void(syntax::Expr&)>& visitor);
/// The same, to read them.
void for_each_expression(const syntax::Statement& statement,
                         const std::function<void(const syntax::Expr&)>& visitor);

/// The statements, with each `invoke` replaced by its submodel's body.
std::vector<syntax::Statement> expand_submodels(std::span<const syntax::Statement> statements,
                                                const Workspace& workspace);

}  // namespace orrery::frontend
