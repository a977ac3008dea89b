#include "implicit/overshoots.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::implicit {

void Overshoots::clear() { std::ranges::fill(farthest_, 0.0); }

double Overshoots::tolerance_at(double state) const {
  return system_.control(&integrators::Controls::relative_tolerance) * std::abs(state) +
         system_.control(&integrators::Controls::absolute_tolerance);
}

/// Tries greater overshoots, in other proportions. Only a true limit that nothing reads past ignores them.
bool Overshoots::are_hidden(double start, std::span<const double> y) {
  std::vector<double> further(y.size());
  std::vector<double> rates(y.size());
  for (std::size_t i = 0; i < y.size(); ++i) further[i] = y[i] + (y[i] - origin_[i]) * (2 + irregular(i));
  system_.rates(start, y.data(), work_.data());
  system_.rates(start, further.data(), rates.data());
  system_.get_states(further.data());
  const bool is_same = rates == work_ && further == origin_;
  return_to(start);
  return is_same;
}

bool Overshoots::begin_step(double start, std::span<const double> y) {
  system_.get_states(origin_.data());
  bool matters = false;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double overshoot = y[i] - origin_[i];
    if (std::abs(overshoot) > std::abs(farthest_[i])) farthest_[i] = overshoot;
    matters = matters || std::abs(overshoot) > tolerance_at(origin_[i]);
  }
  return !matters || are_hidden(start, y);
}

bool Overshoots::have_turned(std::span<const double> y) {
  system_.get_states(work_.data());
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double retreat = (farthest_[i] - (y[i] - work_[i])) * std::copysign(1.0, farthest_[i]);
    if (std::min(retreat, std::abs(farthest_[i])) > tolerance_at(work_[i])) return true;
  }
  return false;
}

void Overshoots::return_to(double start) { system_.rates(start, origin_.data(), work_.data()); }

}  // namespace orrery::implicit
