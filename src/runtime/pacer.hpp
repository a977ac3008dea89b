#pragma once

#include <algorithm>
#include <cmath>

namespace orrery::runtime {

/// Sizes a kernel's calls so that each takes about a millisecond. Long steps get longer calls, as each call
/// ends by evaluating the whole model.
class Pacer {
 public:
  explicit Pacer(double work_per_step)
      : budget_(std::max(1.0, std::floor(kFirstWork / (work_per_step + 20)))) {}

  [[nodiscard]] double budget() const { return budget_; }
  void note(double steps, double seconds) {
    const double wanted = std::clamp(kFewestSteps * seconds / std::max(steps, 1.0), kSeconds, kMostSeconds);
    if (steps >= budget_ || seconds > wanted)
      budget_ = std::max(1.0, std::floor(steps * std::min(wanted / seconds, 8.0)));
  }
  /// Keeps the next call within a `stretch` of t, given that the last advanced by `advanced`.
  void confine(double stretch, double steps, double advanced) {
    if (std::isinf(stretch)) return;
    const double growth = advanced > 0 ? std::min(stretch / advanced, 2.0) : 1;
    budget_ = std::clamp(std::floor(steps * growth), 1.0, budget_);
  }

 private:
  static constexpr double kFirstWork = 1e5;
  static constexpr double kSeconds = 1e-3;
  static constexpr double kMostSeconds = 25e-3;
  static constexpr double kFewestSteps = 64;
  double budget_;
};

}  // namespace orrery::runtime
