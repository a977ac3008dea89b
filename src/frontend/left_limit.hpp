#pragma once

#include <optional>

#include "frontend/vocabulary.hpp"

namespace orrery::frontend {

/// The limit of `expr` as t rises to its present value, with all other variables held. Nothing if t reaches
/// no comparison, stair or table in it, so that the limit is the value.
std::optional<Expr> left_limit(const Expr& expr, const model::Signals& signals);

}  // namespace orrery::frontend
