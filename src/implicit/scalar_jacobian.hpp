#pragma once

#include <optional>
#include <vector>

#include "implicit/elimination.hpp"
#include "passes/partials.hpp"

namespace orrery::implicit {

/// The Jacobian of a model of scalar equations, and the factors of I - gamma J. Both come from lists of
/// operations, which take far less time to make than code would.
class ScalarJacobian {
 public:
  /// Nothing if J or its factors would be too full.
  static std::optional<ScalarJacobian> plan(const passes::Partials& graph);

  /// The chain rule, given the array of the graph.
  void accumulate(const double* partials);
  [[nodiscard]] double* time_derivative() { return time_derivative_.data(); }
  void multiply(const double* x, double* product) const;
  void factor(double gamma);
  void solve(double* x) const { elimination_.solve(factors_.data(), x); }

 private:
  /// slopes[target] += partials[element] slopes[source]
  struct Term {
    int element;
    int source;
    int target;
  };

  std::size_t size_ = 0;
  std::vector<Term> terms_;
  std::vector<double>
      slopes_;  ///< Of the nodes by the inputs on which they depend. The first two are 0 and 1
  std::vector<Elimination::Position> positions_;  ///< Of the entries of J, with the diagonal first
  std::vector<int> entries_;                      ///< Their places in `slopes_`
  std::vector<int> by_time_;                      ///< Likewise for df/dt
  std::vector<double> time_derivative_;
  Elimination elimination_;
  std::vector<double> factors_;
};

}  // namespace orrery::implicit
