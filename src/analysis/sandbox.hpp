#pragma once

#include "analysis/spectrum.hpp"
#include "runtime/instance.hpp"

namespace orrery::analysis {

/// Runs a model on copies of the program's variables, without output and without `term`.
class Sandbox {
 public:
  /// Takes the copies. The model's original variables must come first, and the references must outlive it.
  /// A nudge moves a state by a rounding error, so that all terms see it on one side of a corner.
  Sandbox(model::Model model, const integrators::Plan& plan, const runtime::Context& context,
          const runtime::Observer& caller, std::span<const model::State> states_to_nudge = {});

  /// Returns to the values that were copied, ready for `finish`.
  void begin(const runtime::Schedule& schedule);
  /// False if the states fail to stay finite, if it takes more than `most_steps`, or if the caller
  /// interrupts.
  bool finish(double most_steps = HUGE_VAL);
  [[nodiscard]] integrators::Arena& arena() { return run_->arena(); }

  /// The eigenvalues of the continuous part's Jacobian where the run stands. For more than `most` states,
  /// estimates of the outermost ones.
  Spectrum modes(std::size_t most);
  /// An estimate of the fastest of those in the present motion, from a dozen evaluations.
  std::complex<double> fastest_mode();

 private:
  void detach(model::Symbol& symbol, bool is_nudged);

  const runtime::Observer& caller_;
  model::Store store_;
  engines::Totals totals_;
  runtime::HiddenSlots hidden_;
  runtime::DelayHistories histories_;
  runtime::Context context_;
  std::vector<std::pair<ir::Memory, double*>> arrays_;  ///< As they were copied, and where a run changes them
  std::size_t nudges_ = 0;
  std::optional<runtime::Instance> run_;
};

/// The schedule of a fresh run like `schedule` that lasts `span`, with the same sampling interval if that
/// fits.
runtime::Schedule with_span(runtime::Schedule schedule, double span);

/// The same with `irule auto` and the given tolerance.
runtime::Schedule with_error_control(runtime::Schedule schedule, double tolerance);

}  // namespace orrery::analysis
