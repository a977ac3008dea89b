#include "script/runs/pace.hpp"

#include <algorithm>
#include <thread>

namespace orrery::script {
namespace {

/// A run that falls further behind than this does not rush to catch up.
constexpr double kLongestLag = 0.25;

}  // namespace

bool Pace::wait_for(double time) {
  const double speed = speed_;
  if (!(speed > 0) || !moment_) {
    start(time);
    return true;
  }
  const Clock::time_point now = Clock::now();
  time_ += speed * std::chrono::duration<double>(now - *moment_).count();
  time_ = std::min(time_, time + speed * kLongestLag);
  moment_ = now;
  const double ahead = (time - time_) / speed;
  if (ahead > 0) std::this_thread::sleep_for(std::chrono::duration<double>(std::min(ahead, kNap)));
  return ahead <= kNap;
}

}  // namespace orrery::script
