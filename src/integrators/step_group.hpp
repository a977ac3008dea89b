#pragma once

#include <array>

#include "integrators/runge_kutta.hpp"

namespace orrery::integrators {

/// Equal steps along the grid origin + count * spacing, up to the next instant at which something is due.
struct Stretch {
  Value step;
  Value increment;  ///< Of the count, by each step
  Value count;      ///< At its end
  Value finish;
  Value ends_on_sample;
  Value origin;
  Value spacing;

  [[nodiscard]] Value time_at(const Value& point) const {
    return select(point < count, fma(point, spacing, origin), finish);
  }
};

/// Several fixed steps of long arrays, as a function of their own. No step waits for a sum over the states,
/// so a back end can take them through the cache together, and threads can share them. See Controls::Sweep.
class StepGroup {
 public:
  static constexpr std::size_t kMostSteps = 8;

  explicit StepGroup(Emitter& emitter);

  /// From point `counted` of the stretch. Returns whether the states have blown up.
  Value take(RungeKutta& rule, const Stretch& stretch, const Value& counted, const Value& steps);

 private:
  static constexpr std::array kParts = {&Stretch::step,   &Stretch::increment, &Stretch::count,
                                        &Stretch::finish, &Stretch::origin,    &Stretch::spacing};

  ir::Function write_function(RungeKutta& rule);

  Emitter& e_;
  Controls::Sweep& sweep_;
  // The function's arguments.
  std::array<int, kParts.size()> stretch_{};
  int counted_;
  int steps_;
};

}  // namespace orrery::integrators
