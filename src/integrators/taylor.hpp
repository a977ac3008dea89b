#pragma once

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// The series whose order does the least work at this tolerance.
const Tableau* series_for(double relative_tolerance);

/// Whether the derivatives are analytic, and their series is cheaper than the stages of `rival`.
bool suits_series(const model::Model& model, const Tableau& series, const Tableau& rival);

/// Steps along the Taylor series of the solution, whose terms follow from the equations by recurrences.
class TaylorSeries {
 public:
  explicit TaylorSeries(Emitter& emitter);

  /// Expands about the present state, in powers of the time over `unit`. Returns the step at which the last
  /// two terms reach the tolerance, which is at most `unit`.
  Value expand(const Value& unit);
  /// Leaves the states, the rates and the time at `finish`, which is `h` later. Returns the error as a
  /// multiple of its tolerance, judged by how far the series' slope there is from the rates.
  Value step(const Value& h, const Value& finish);
  void take_back();
  /// Whether the step times the fastest rate of change exceeds `bound`.
  [[nodiscard]] Value is_stiffer_than(double bound) const;
  /// Fills Controls::polynomial.
  void make_polynomial(const Value& h);

 private:
  Emitter& e_;
  int order_;
  std::vector<ir::Expr> rates_;
  std::vector<std::vector<Value>> terms_;  ///< By state
  Value unit_;
  Value fraction_;  ///< Of the unit, that the step covers
  Value last_term_;
  Value term_before_;
};

}  // namespace orrery::integrators
