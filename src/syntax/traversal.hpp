#pragma once

#include <vector>

#include "syntax/expression.hpp"

namespace orrery::syntax {

/// Visits the expression and all within it: each before its operands, and those from the left.
template <class Visitor>
void for_each_node(const Expr& whole, const Visitor& visitor) {
  for (std::vector<const Expr*> open = {&whole}; !open.empty();) {
    const Expr& expr = *open.back();
    open.pop_back();
    visitor(expr);
    for (std::size_t i = expr.operands.size(); i-- > 0;) open.push_back(&expr.operands[i]);
  }
}

}  // namespace orrery::syntax
