#pragma once

#include <array>
#include <cmath>

#include "runtime/runner.hpp"

namespace orrery::analysis {

/// Warns, once, if a numbered rule's fixed step makes a mode grow that should not. That takes an analysis, so
/// it looks only at ever rarer runs, and at those with a longer DT or that leave a state far larger than
/// before.
class InstabilityWatch {
 public:
  /// Both must outlive it.
  InstabilityWatch(const model::Model& model, const runtime::Context& context)
      : model_(model), context_(context) {}

  void note_run(const runtime::Schedule& schedule, runtime::Observer& observer) {
    elapsed_ = (schedule.continued ? elapsed_ : 0) + schedule.span;
    bool is_due = --runs_left_ <= 0 || schedule.step > step_;
    for (const Gauge& gauge : gauges_) is_due |= std::abs(*gauge.value) > gauge.bound;
    if (is_due) review(schedule, observer);
  }

 private:
  struct Gauge {
    const double* value = &kNothing;
    double bound = 0;
  };
  static constexpr double kNothing = 0;

  void review(const runtime::Schedule& schedule, runtime::Observer& observer);
  void set_gauges();
  [[nodiscard]] bool is_affordable(double steps) const;

  const model::Model& model_;
  const runtime::Context& context_;
  std::array<Gauge, 4> gauges_;
  std::int64_t runs_left_ = 0;
  std::int64_t interval_ = 1;
  int reviews_ = 0;
  double step_ = 0;
  double elapsed_ = 0;  ///< Since the last fresh start
};

}  // namespace orrery::analysis
