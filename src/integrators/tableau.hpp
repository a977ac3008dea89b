#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/rule.hpp"

namespace orrery::integrators {

/// An explicit Runge-Kutta rule. Derivative k[s] is taken at time t + c[s] h and state x + h sum(a[s][j]
/// k[j]).
struct Tableau {
  using Weights = std::vector<double>;

  int order = 0;
  /// Row `stages` is the solution. Rows after it serve dense output alone.
  std::size_t stages = 0;
  Weights c;
  std::vector<Weights> a;
  /// The error estimate is h sum(error[j] k[j]), and shrinks as h to the power `error_order`.
  Weights error;
  int error_order = 0;
  Weights coarse_error;  ///< A second estimate that tempers the first
  /// The state at t + theta h is x + h sum(theta^(m + 1) dense[m][j] k[j]).
  std::vector<Weights> dense;
  /// How far its region of stability reaches along the negative real axis, if its last stages can measure
  /// that.
  double stiffness_bound = 0;

  /// Without stages, the rule is the solution's Taylor series of that order.
  [[nodiscard]] bool is_series() const { return stages == 0; }
  [[nodiscard]] bool is_adaptive() const { return !error.empty() || is_series(); }
};

/// Null for an implicit rule.
const Tableau* tableau_of(model::Rule rule);

/// The names that `irule` takes.
std::vector<std::string_view> rule_names();
std::optional<model::Rule> find_rule(std::string_view name);
/// Its name, or else its number.
std::string name_of(model::Rule rule);

}  // namespace orrery::integrators
