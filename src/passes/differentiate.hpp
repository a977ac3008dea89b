#pragma once

#include <functional>
#include <vector>

#include "passes/slices.hpp"

/// Forward-mode differentiation. A variable's tangent is its rate of change along one direction in the space
/// of the inputs. It is a variable of the same shape, so arrays stay loops.
namespace orrery::passes {

/// For each variable, the variable that holds its tangent, or `kConstant`.
using Tangents = std::vector<int>;
inline constexpr int kConstant = -1;

/// What the companion of each value is.
enum class Propagation {
  Tangent,
  Bound,     ///< On the tangent's magnitude, as if no terms cancelled: sum(|dy/dx| bound(x))
  Rounding,  ///< Wilkinson's running error bound, in units of the last place: the same plus |y|
};

/// The tangent of an expression, given that of each thing that it reads.
Expr derivative_of(const Expr& value, const std::function<Expr(const Expr& read)>& tangent_of_read,
                   Propagation propagation = Propagation::Tangent);

/// The derivatives of an expression by the reads that are inputs, in one reverse sweep. A read may come
/// twice.
std::vector<std::pair<Expr, Expr>> gradient_of(const Expr& value,
                                               const std::function<bool(const Expr& read)>& is_input);

/// The same value, with a tangent of 0.
inline Expr without_tangent(const Expr& value) { return from_bits(bits(value)); }

/// Newton's iteration for an algebraic loop only finds a point; the step that follows it carries the tangent.
inline bool carries_tangent(const ir::Assignment& equation) {
  return !equation.repeat_while || equation.is_correction;
}

/// The counterpart of an equation for its `tangent` variable, given the tangent of its value.
ir::Assignment tangent_assignment(const ir::Assignment& equation, int tangent, const Expr& value);

/// Whether that comes after the equation. Otherwise it comes first, while the operands have their old values.
inline bool tangent_needs_result(const ir::Assignment& equation) {
  return equation.reduction == ir::Op::Max || equation.in_order;
}

struct TangentSlice {
  std::vector<ir::Assignment> equations;  ///< The slice's own, and those of the tangents
  Tangents tangents;
};

/// Differentiates one evaluation of a slice. `seeds` has the tangents of the inputs, and `declare` makes one
/// for another variable.
TangentSlice differentiate(const Model& model, const Slice& pass, Tangents seeds,
                           const std::function<int(int variable)>& declare,
                           Propagation propagation = Propagation::Tangent);

/// Extends a model so that running it also carries a small change of the `marked` variables through time.
/// The tangents of states become states.
Tangents add_tangents(Model& model, std::vector<char> marked);

}  // namespace orrery::passes
