#pragma once

#include <map>
#include <set>

#include "frontend/vocabulary.hpp"

namespace orrery::frontend {

/// Sees through the names that the continuous part has given to numbers and vectors so far, so that what a
/// condition means does not depend on how it is split into lines.
class Inliner {
 public:
  /// Takes in the equations that have been added since the last call.
  void catch_up(const Model& model);

  /// The same value, in terms of t, the states and whatever else has no formula.
  [[nodiscard]] Expr inlined(const Expr& expr) const;
  /// Whether an inlined value can change within a step.
  [[nodiscard]] bool moves(const Expr& expr, const Model& model) const;

 private:
  struct Formula {
    Expr value;
    int height = 0;  ///< At most
  };

  std::size_t seen_ = 0;
  std::map<int, Formula> formulas_;
  std::set<int> computed_;  ///< Assigned at every evaluation
};

}  // namespace orrery::frontend
