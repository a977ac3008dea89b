#pragma once

#include "passes/hybrid/switching.hpp"
#include "passes/marks.hpp"

namespace orrery::passes {

/// Which variables follow from which, in the course of a run.
class Dependence {
 public:
  /// Through any read. The bookkeeping of the modes, in the variables from `first_added` on, would link
  /// everything, and is left out.
  static Dependence through_reads(const Model& model, const Switching& switching, int first_added);
  /// Through those that have a slope, unlike the operands of a comparison.
  static Dependence through_slopes(const Model& model);

  /// These and all that follows from them.
  [[nodiscard]] Marks after(const Marks& marks) const { return marks.forward(model_, links_); }
  /// These and all that they follow from.
  [[nodiscard]] Marks before(const Marks& marks) const { return marks.backward(model_, links_); }

 private:
  explicit Dependence(const Model& model);
  void link(int effect, int cause);

  const Model& model_;
  Equations links_;
};

/// Whether the equation has a counterpart for the derivatives. The latches of events have none. Of the event
/// iteration, only the copy that takes back a trial has.
bool is_differentiated(const Equation& equation);

/// The results of `sensitivity`.
Marks results_of(const Model& model);

/// The same with the conditions of `term` and `when`, which act by ending a step.
Marks goals_of(const Model& model);

}  // namespace orrery::passes
