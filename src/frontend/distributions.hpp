#pragma once

#include "syntax/expression.hpp"

namespace orrery::frontend {

/// A call of `histogram` or `density`, as the sum or mean that a segment computes for it.
syntax::Expr as_moment(const syntax::Expr& call);

}  // namespace orrery::frontend
