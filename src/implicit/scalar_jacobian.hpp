#pragma once

#include <optional>
#include <vector>

#include "implicit/elimination.hpp"
#include "passes/partials.hpp"

namespace orrery::implicit {

/// The Jacobian of a model of scalar equations, and the factors of I - gamma J. Both come from lists of
/// operations, which take far less time to make than code would. With ir::Value for a Number, they emit code.
class ScalarJacobian {
 public:
  /// Nothing if J or its factors would be too full.
  static std::optional<ScalarJacobian> plan(const passes::Partials& graph);

  /// The chain rule, from the array of the graph. `jacobian` gets df/dt and then the entries of J.
  template <class Number>
  void accumulate(const Number* partials, std::vector<Number>& work, Number* jacobian) const;
  template <class Number>
  void multiply(const Number* jacobian, const Number* x, Number* product) const;
  template <class Number>
  void factor(const Number* jacobian, const Number& gamma, Number* factors) const;
  template <class Number>
  void solve(const Number* factors, Number* x) const {
    elimination_.solve(factors, x);
  }

  [[nodiscard]] const std::vector<Elimination::Position>& positions() const { return positions_; }
  [[nodiscard]] std::size_t jacobian_size() const { return results_.size(); }
  [[nodiscard]] std::size_t factors_size() const { return elimination_.entry_count(); }

 private:
  /// slopes[target] += partials[element] slopes[source], for the slopes of the nodes by the inputs on which
  /// they depend. The first two are 0 and 1.
  struct Term {
    int element;
    int source;
    int target;
  };

  std::size_t size_ = 0;
  std::size_t slope_count_ = 0;
  std::vector<Term> terms_;
  std::vector<int> results_;                      ///< Their places among the slopes
  std::vector<Elimination::Position> positions_;  ///< Of the entries of J, with the diagonal first
  Elimination elimination_;
};

}  // namespace orrery::implicit
