#pragma once

#include <array>
#include <utility>
#include <vector>

#include "integrators/arena.hpp"
#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// Lets an implicit solver carry on through a run that continues the last, instead of finding the stiffness,
/// the step and the order all over again.
class SolverMemory {
 public:
  /// At the end of a run. `has_history` tells that the solver also holds past steps or factors of its own.
  void keep(const integrators::Arena& arena, model::Rule rule, bool has_history);
  /// After the start of a run. True if the solver's history may still hold, which `is_unchanged` then
  /// decides.
  bool recall(const integrators::Arena& arena, const Schedule& schedule) {
    return std::exchange(rule_, model::Rule::None) == schedule.rule && schedule.seamless &&
           schedule.plan.is_adaptive() && restore(arena, schedule.step);
  }
  /// Whether the states and their derivatives are as the last run left them.
  [[nodiscard]] bool is_unchanged(const integrators::Arena& arena) const;
  /// A snapshot cannot copy the solver's history. To agree with its copies, the original does without it too.
  void drop_history() { historian_ = nullptr; }

 private:
  [[nodiscard]] bool restore(const integrators::Arena& arena, double step) const;

  model::Rule rule_ = model::Rule::None;  ///< None if nothing is kept
  std::array<double, 7> controls_{};
  double last_step_ = 0;
  const integrators::Arena* historian_ = nullptr;
  std::vector<double> point_;
};

}  // namespace orrery::runtime
