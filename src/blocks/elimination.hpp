#pragma once

#include <functional>
#include <map>
#include <vector>

#include "ir/expr.hpp"

namespace orrery::blocks {

/// The sum of each coefficient times the unknown of that number equals `right`.
struct LinearEquation {
  std::map<std::size_t, ir::Expr> coefficients;
  ir::Expr right;
};

struct LinearSolution {
  std::vector<ir::Expr> unknowns;
  ir::Expr is_singular;
  std::vector<ir::Expr> determinant;  ///< Its factors
};

/// a - b, or 0 if that is no more than their rounding, so that a singular system has a pivot of exactly 0.
ir::Expr difference(const ir::Expr& a, const ir::Expr& b);

/// Gaussian elimination, as straight code that pivots when it runs. Absent coefficients cost nothing.
/// `stored` puts an intermediate result in a variable.
LinearSolution eliminate(std::vector<LinearEquation> rows,
                         const std::function<ir::Expr(const ir::Expr&)>& stored);

}  // namespace orrery::blocks
