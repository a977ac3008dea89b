#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>
#include <optional>

namespace orrery::script {

/// Holds runs back, so that their time keeps step with the wall clock.
class Pace {
 public:
  /// In units of t per second; 0 is as fast as possible. Safe from another thread.
  void set_speed(double speed) { speed_ = speed; }
  /// Keeps `stretch` within `span`, at any speed.
  void confine(double span) { span_ = span; }
  /// Begins a run, or the rest of one, at `time`.
  void start(double time) {
    time_ = time;
    moment_.reset();
    if (speed_ > 0) moment_ = Clock::now();
  }
  /// How far t may advance before the next wait.
  [[nodiscard]] double stretch() const {
    const double speed = speed_;
    return speed > 0 ? std::min(speed * kNap, span_) : span_;
  }
  /// Sleeps for a few milliseconds at most. True once the wall clock has caught up with `time`.
  bool wait_for(double time);

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr double kNap = 0.005;  // Seconds

  std::atomic<double> speed_ = 0;
  double span_ = std::numeric_limits<double>::infinity();
  double time_ = 0;  ///< The value of t that was due at `moment_`
  std::optional<Clock::time_point> moment_;
};

}  // namespace orrery::script
