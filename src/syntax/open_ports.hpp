#pragma once

#include "syntax/expression.hpp"

namespace orrery::syntax {

/// `?` or `?name` stands where a wire is still missing. It is a Number, 0, with that spelling as its name.
inline bool is_open_port(const Expr& expr) {
  return expr.kind == Expr::Kind::Number && expr.name.starts_with('?');
}

}  // namespace orrery::syntax
