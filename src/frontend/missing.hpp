#pragma once

#include <array>
#include <span>

#include "frontend/workspace.hpp"
#include "ir/expr.hpp"
#include "syntax/missing.hpp"

/// Missing values in formulas, statistics and tables.
namespace orrery::frontend {

/// syntax::is_missing, for any ir::Arithmetic type.
template <class T>
T is_missing(const T& x) {
  const T difference = (bits(x) << 1) ^ T::integer(syntax::kMissingBits << 1U);
  return T::template apply<ir::Op::IntLess>(difference, T::integer(1));
}

/// `result`, or a missing value if any of the arguments is one.
template <class T>
T unless_missing(std::span<const T> arguments, T result) {
  for (const T& argument : arguments) result = select(is_missing(argument), syntax::kMissing, result);
  return result;
}

/// The value as a statistic sees it. There a comparison with a missing value is missing too, and `and` and
/// `or` follow Kleene's logic of three values.
ir::Expr as_observation(const ir::Expr& value);

/// `interpolate` over the rows in which neither value is missing. It is missing if there are none.
double interpolate_across_gaps(double x, std::span<const double> abscissas,
                               std::span<const double> ordinates);

/// A table's abscissas and ordinates.
using TableColumns = std::array<model::Symbol*, 2>;

/// Hidden arrays with the rows in which neither value is missing, or the table itself if those are all.
/// Throws if there are none.
TableColumns bridged(TableColumns table, Workspace& workspace, syntax::Location where);

/// Brings those arrays up to date before a run. Models are made again if a number of rows has changed.
void renew_bridges(Workspace& workspace);

}  // namespace orrery::frontend
