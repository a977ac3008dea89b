#pragma once

#include "sbml/system.hpp"

/// SBML's equations hold all at once, but a program's run in order. These throw a Refusal at a circle.
namespace orrery::sbml {

/// One variable that is assigned, or several that `solve` finds together.
struct Step {
  std::vector<const Variable*> variables;
  bool is_solved = false;
};

/// What the script must do to give the variables their values at t = 0.
std::vector<Step> initial_steps(const System& system);

/// The expression that gives the variable its first value, if it has one.
std::optional<Expr> initial_value(const Variable& variable, const System& system);
/// What the script must bring to 0, where the variable's step is solved.
Expr initial_residual(const Variable& variable, const System& system);

/// The variables that have a formula, each after those that it reads.
std::vector<const Variable*> sorted_formulas(const System& system);

}  // namespace orrery::sbml
