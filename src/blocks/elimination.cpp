#include "blocks/elimination.hpp"

#include <utility>

namespace orrery::blocks {
namespace {

using ir::Expr;
using Store = std::function<Expr(const Expr&)>;

/// Changes the same entry of two rows together, for the right side and each column that either row has.
void for_each_pair(LinearEquation& upper, LinearEquation& lower,
                   const std::function<void(Expr&, Expr&)>& change) {
  for (const auto& entry : upper.coefficients) lower.coefficients.try_emplace(entry.first, 0.0);
  for (auto& [column, coefficient] : lower.coefficients) change(upper.coefficients[column], coefficient);
  change(upper.right, lower.right);
  for (LinearEquation* row : {&upper, &lower}) {
    std::erase_if(row->coefficients, [](const auto& entry) { return entry.second.number() == 0; });
  }
}

/// Brings the larger of the two leading coefficients to the upper row, and clears the other. Returns the
/// factor on the determinant.
Expr clear_below(LinearEquation& upper, LinearEquation& lower, std::size_t column, const Store& stored) {
  const Expr swaps = stored(indicator(abs(lower.coefficients[column]) > abs(upper.coefficients[column])));
  if (swaps.number() == 1) std::swap(upper, lower);
  if (!swaps.number()) {
    for_each_pair(upper, lower, [&](Expr& a, Expr& b) {
      const Expr larger = stored(select(swaps > 0.0, b, a));
      b = stored(select(swaps > 0.0, a, b));
      a = larger;
    });
  }
  const Expr pivot = upper.coefficients[column];
  const Expr factor = stored(select(equal(pivot, 0.0), 0.0, lower.coefficients[column] / pivot));
  upper.coefficients.erase(column);
  lower.coefficients.erase(column);
  for_each_pair(upper, lower, [&](Expr& a, Expr& b) {
    if (a.number() != 0) b = stored(&b == &lower.right ? fma(-factor, a, b) : difference(b, factor * a));
  });
  upper.coefficients[column] = pivot;
  return fma(swaps, -2.0, 1.0);
}

}  // namespace

Expr difference(const Expr& a, const Expr& b) {
  constexpr double kRounding = 1e-14;
  const Expr exact = a - b;
  return a.number() == 0 ? -b : select(abs(exact) <= kRounding * abs(a), 0.0, exact);
}

LinearSolution eliminate(std::vector<LinearEquation> rows, const Store& stored) {
  const std::size_t count = rows.size();
  std::vector<Expr> determinant;
  for (std::size_t column = 0; column < count; ++column) {
    for (std::size_t row = column + 1; row < count; ++row) {
      if (rows[row].coefficients.contains(column))
        determinant.push_back(clear_below(rows[column], rows[row], column, stored));
    }
  }
  std::vector<Expr> unknowns(count);
  Expr zero_pivots = 0.0;
  for (std::size_t row = count; row-- > 0;) {
    Expr rest = rows[row].right;
    for (const auto& [column, coefficient] : rows[row].coefficients) {
      if (column > row) rest = stored(fma(-coefficient, unknowns[column], rest));
    }
    const Expr pivot = rows[row].coefficients[row];
    determinant.push_back(pivot);
    unknowns[row] = stored(rest / pivot);
    zero_pivots = stored(zero_pivots + indicator(equal(pivot, 0.0)));
  }
  return {unknowns, zero_pivots > 0.0, determinant};
}

}  // namespace orrery::blocks
