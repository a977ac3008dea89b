#pragma once

#include <span>
#include <string>
#include <vector>

#include "blocks/vocabulary.hpp"

namespace orrery::blocks {

/// One `solve`: its unknowns are to make its residuals 0. Ordinary equations compute the residuals.
struct Constraints {
  struct Unknown {
    std::string name;
    ir::Assignment start;   ///< Gives it the value to search from, while there is no last solution
    bool is_given = false;  ///< Every search begins there
  };
  struct Residual {
    int variable = 0;
    std::string text;
    syntax::Location where;
  };

  std::vector<Unknown> unknowns;
  std::vector<Residual> residuals;
  syntax::Location where;
  /// A variable that the solver makes 1 once there is a last solution. That lives as long as this does.
  int is_solved = 0;
  /// Reads all of the above. Until a loop is solved, it stands for the value of each unknown.
  Expr placeholder;

  [[nodiscard]] std::string names() const;
};

/// Sets the placeholder, and returns the equations that tie the unknowns into one loop with it.
std::vector<Equation> placeholders_of(Constraints& constraints, const Model& model, Equation::Timing timing);

/// Null unless the equation is a placeholder of one of `all`.
const Constraints* constraints_of(const Equation& equation, std::span<const Constraints> all);

/// A maximum matching of rows to the columns that they list, by Kuhn's augmenting paths. Returns the column
/// of each row, or `columns` for none.
std::vector<std::size_t> match(const std::vector<std::vector<std::size_t>>& rows, std::size_t columns);

}  // namespace orrery::blocks
