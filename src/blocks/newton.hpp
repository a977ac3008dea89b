#pragma once

#include <functional>
#include <span>

#include "blocks/loop_writer.hpp"

namespace orrery::blocks {

struct Linearisation {
  std::vector<LinearEquation> rows;  ///< For Newton's step
  std::vector<Expr> rounding;        ///< Wilkinson's bound on each right side, in units of the last place
  std::vector<Expr> drift;           ///< On a branch: the derivative of each right side by the progress
};

/// What is known of the last solution, from which the present one is to follow without a jump.
struct Branch {
  Expr exists;
  Expr orientation;  ///< A variable that keeps the sign of the Jacobian's determinant
};

struct NonlinearSystem {
  std::vector<Expr> unknowns;  ///< They hold the point to start from
  /// Evaluates the system at the unknowns. With their `scales` it bounds the rounding. Its inputs are the
  /// share `progress` of the way from those of the last solution to the present ones.
  std::function<Linearisation(std::span<const Expr> scales, const Expr& progress)> linearise;
  std::optional<Branch> branch;
  /// If given, it records a failure. The NaN reads what it returns, so that a step's stages record it too.
  std::function<Expr(const Expr& fails)> note_failure;
};

/// Leaves a solution in the unknowns, or NaN. Returns the condition that it failed.
Expr solve_by_newton(const NonlinearSystem& system, LoopWriter& writer);

}  // namespace orrery::blocks
