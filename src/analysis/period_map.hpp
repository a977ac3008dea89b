#pragma once

#include <optional>

#include "analysis/spectrum.hpp"
#include "analysis/state_form.hpp"
#include "runtime/runner.hpp"

namespace orrery::analysis {

/// The least common multiple. A period of 0 is none. Throws if they have none worth analysing.
double common_period(double a, double b, syntax::Location where);

/// The linear map that takes small changes of a model's states and held values through one period.
///
/// It runs the model's tangent equations under the model's own rule and clocks, once for each column, while
/// the d/dt variables themselves stand still.
class PeriodMap {
 public:
  /// The arguments must outlive it. Throws if the clocks have no common period, or the states are too many.
  PeriodMap(const model::Model& model, const runtime::Schedule& schedule, const model::Store& store);

  [[nodiscard]] double period() const { return period_; }
  /// Those of d/dt variables come first.
  [[nodiscard]] const std::vector<Element>& elements() const { return elements_; }
  [[nodiscard]] std::size_t integrated() const { return integrated_; }
  /// Whether nothing but the integration rule acts on the states, so that the poles follow from the modes.
  [[nodiscard]] bool is_plain() const;
  /// Nothing if a change overflows within the period, or if the caller interrupts.
  [[nodiscard]] std::optional<Columns> matrix(const runtime::Context& context,
                                              const runtime::Observer& caller) const;

 private:
  struct Probe;

  void find_period(const model::Store& store);
  void find_elements();
  [[nodiscard]] Probe make_probe() const;
  [[nodiscard]] std::vector<double> read_column(const Probe& probe, const integrators::Arena& arena) const;
  void drop_bystanders(Columns& matrix) const;

  const model::Model& model_;
  const runtime::Schedule& schedule_;
  double period_ = 0;
  double lead_ = 0;  ///< From the start until every section has run once
  bool is_clocked_ = false;
  std::vector<Element> elements_;
  std::size_t integrated_ = 0;
};

}  // namespace orrery::analysis
