#pragma once

#include <chrono>
#include <cstdint>

namespace orrery::python {

/// Forecasts whether a call will be too short to be worth releasing the GIL, which costs as much as a small
/// step. It is so after a streak of short calls. Timing costs as much again, so it then times only samples.
class CallForecast {
 public:
  [[nodiscard]] bool is_short() const { return streak_ >= kStreak; }

  void begin() {
    if (is_timed()) start_ = Clock::now();
  }
  void end(bool was_long) {
    streak_ = was_long || (is_timed() && Clock::now() - start_ > kShort) ? 0 : streak_ + 1;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::uint64_t kStreak = 32;
  static constexpr std::chrono::microseconds kShort{20};

  [[nodiscard]] bool is_timed() const { return !is_short() || streak_ % kStreak == 0; }

  std::uint64_t streak_ = 0;
  Clock::time_point start_;
};

}  // namespace orrery::python
