#include "run/implicit/overshoots.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::run {

void Overshoots::clear() { std::ranges::fill(farthest_, 0.0); }

void Overshoots::begin_step(std::span<const double> y) {
  system_.get_states(origin_.data());
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double overshoot = y[i] - origin_[i];
    if (std::abs(overshoot) > std::abs(farthest_[i])) farthest_[i] = overshoot;
  }
}

bool Overshoots::have_turned(std::span<const double> y) {
  const double relative = system_.control(&Controls::relative_tolerance);
  const double absolute = system_.control(&Controls::absolute_tolerance);
  system_.get_states(work_.data());
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double retreat = (farthest_[i] - (y[i] - work_[i])) * std::copysign(1.0, farthest_[i]);
    if (std::min(retreat, std::abs(farthest_[i])) > relative * std::abs(work_[i]) + absolute) return true;
  }
  return false;
}

void Overshoots::return_to(double start) { system_.rates(start, origin_.data(), work_.data()); }

}  // namespace orrery::run
