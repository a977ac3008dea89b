#pragma once

#include <optional>

#include "passes/slices.hpp"

namespace orrery::passes {

/// The derivative of an array of states as one expression, if that has the same value at the end of `pass`.
/// With `takes_boundaries` it takes in the equations of a few single elements too.
std::optional<Expr> rate_as_expression(const Model& model, const Slice& pass, const model::State& state,
                                       bool takes_boundaries);

}  // namespace orrery::passes
