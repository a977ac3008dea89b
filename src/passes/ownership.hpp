#pragma once

#include <set>
#include <vector>

#include "passes/vocabulary.hpp"

/// An array that `at` sections assign row by row need not be replicated, if no two replicas assign the same
/// element. The one that does is the element's owner.
namespace orrery::passes {

/// Sets `has_owners` for each array whose assigned elements follow from the chosen rows, except those in the
/// `contested` slots. Whether the replicas really keep apart depends on the data.
void presume_owners(Model& model, std::size_t replicas, const std::set<int>& contested);

/// The number, from 0, of the element that a scalar equation assigns.
Expr element_assigned_by(const Equation& equation);

/// The clock of the `at` section that an equation is in, or null.
const model::Clock* listed_clock_of(const Equation& equation, const Model& model);

/// The variables that stand for two arrays as long as `array`, which the host provides.
struct Ownership {
  int array = 0;
  int owners = -1;  ///< Each element's replica, or 0. It is -1 if the model only assigns the array
  int before = -1;  ///< The array at the start of the run
};

/// Makes each replica see the others' elements as they were at the start, as a single run would.
std::vector<Ownership> hide_other_replicas(Model& model);

}  // namespace orrery::passes
