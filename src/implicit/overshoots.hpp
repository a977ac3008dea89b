#pragma once

#include <span>
#include <vector>

#include "implicit/ode_system.hpp"

namespace orrery::implicit {

/// How far a multistep method's own states have run past their limits.
///
/// Putting them back would restart the method at order 1, in every step of a state that rests on its limit.
/// Where the model reads them at the limit anyway, they may run on until one of them turns.
class Overshoots {
 public:
  explicit Overshoots(OdeSystem& system)
      : system_(system), origin_(system.size()), work_(origin_), farthest_(origin_) {}

  void clear();
  /// `y` is the method's, and the system has the assigned states. The same goes for `have_turned`. False if
  /// they may not run on, because the model sees how far they have gone.
  [[nodiscard]] bool begin_step(double start, std::span<const double> y);
  /// Whether some overshoot has shrunk by more than the tolerance.
  [[nodiscard]] bool have_turned(std::span<const double> y);
  /// Gives the system the states that the step began with.
  void return_to(double start);

 private:
  [[nodiscard]] double tolerance_at(double state) const;
  [[nodiscard]] bool are_hidden(double start, std::span<const double> y);

  OdeSystem& system_;
  std::vector<double> origin_;
  std::vector<double> work_;
  std::vector<double> farthest_;
};

}  // namespace orrery::implicit
