#pragma once

#include <optional>
#include <vector>

#include "passes/slices.hpp"

namespace orrery::passes {

/// The linearised graph of a slice of scalar equations: the partial derivative of each equation by each thing
/// that it reads. One evaluation gives them all, where tangents take one for each state.
///
/// The nodes of the graph are the elements of the states, then t, and then the results of equations.
struct Partials {
  struct Edge {
    int source;
    int target;
    int element;  ///< Of the array, which holds its derivative
  };

  /// The array is `variable`. Nothing if what follows the states is
  /// not all scalar and unconditional.
  static std::optional<Partials> find(const Model& model, const Slice& pass, int variable);

  std::vector<ir::Assignment> equations;  ///< The slice's own, and those that set the derivatives
  std::vector<Edge> edges;                ///< In the order of their targets
  std::vector<double> constants;          ///< The array, but for what the equations set
  std::vector<int> rates;                 ///< The node of each, or -1 if it is constant
  int node_count = 0;
};

}  // namespace orrery::passes
