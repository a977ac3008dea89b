#pragma once

#include <deque>

#include "run/single_run.hpp"
#include "run/stability/spectrum.hpp"

namespace orrery::run {

/// Runs a model on copies of the program's variables, without output and without `term`.
class Sandbox {
 public:
  /// Takes the copies. The model's original variables must come first, and the references must outlive it.
  /// A nudge moves a state by a rounding error, so that all terms see it on one side of a corner.
  Sandbox(model::Model model, const Plan& plan, const Context& context, const Observer& caller,
          std::span<const model::State> states_to_nudge = {});

  /// Returns to the values that were copied, ready for `finish`.
  void begin(const Schedule& schedule);
  /// False if the states fail to stay finite, if it takes more than `most_steps`, or if the caller
  /// interrupts.
  bool finish(double most_steps = HUGE_VAL);
  [[nodiscard]] Data& data() { return run_->data(); }

  /// The eigenvalues of the continuous part's Jacobian where the run stands. For more than `most` states,
  /// estimates of the outermost ones.
  Spectrum modes(std::size_t most);

 private:
  struct Copy {
    model::Symbol symbol;
    ir::Memory saved;
  };

  model::Symbol* copy(const model::Symbol& original, bool is_written, bool is_nudged);

  const Observer& caller_;
  model::Workspace workspace_;
  Totals totals_;
  HiddenSymbols hidden_;
  Context context_;
  std::deque<Copy> copies_;
  std::size_t nudges_ = 0;
  std::optional<SingleRun> run_;
};

/// The schedule of a fresh run like `schedule` that lasts `span`, with the same sampling interval if that
/// fits.
Schedule with_span(Schedule schedule, double span);

/// The same with `irule auto` and the given tolerance.
Schedule with_error_control(Schedule schedule, double tolerance);

}  // namespace orrery::run
