#include "implicit/ramps.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::implicit {

void Ramps::read_shares(double t, std::vector<double>& shares) {
  system_.rates(t, point_.data(), rates_.data());
  const integrators::Arena& arena = system_.arena();
  shares.clear();
  for (const model::ZeroCrossing& zero_crossing : system_.model().zero_crossings) {
    for (std::size_t i = 0; i < std::max<std::size_t>(system_.model().variables[zero_crossing.value].size, 1);
         ++i) {
      const double width = arena.at(zero_crossing.upper, 0, i) - arena.at(zero_crossing.lower, 0, i);
      if (width > 0 && width < HUGE_VAL)
        shares.push_back((arena.at(zero_crossing.value, 0, i) - arena.at(zero_crossing.lower, 0, i)) / width);
    }
  }
}

/// Moves the states by their tolerances in two patterns, in case one cancels in some switch's argument.
double Ramps::tightening(double t, std::span<const double> y) {
  const auto room = [](double share) { return 0.05 * std::min(std::abs(share), std::abs(1 - share)) + 5e-5; };
  const double relative = system_.control(&integrators::Controls::relative_tolerance);
  const double absolute = system_.control(&integrators::Controls::absolute_tolerance);
  std::ranges::copy(y, point_.begin());
  read_shares(t, centre_);
  double largest = 1;
  for (const bool is_even : {true, false}) {
    for (std::size_t i = 0; i < y.size(); ++i)
      point_[i] = y[i] + (is_even ? 1 : irregular(i)) * (relative * std::abs(y[i]) + absolute);
    read_shares(t, moved_);
    for (std::size_t i = 0; i < moved_.size(); ++i)
      largest = std::max(largest, std::abs(moved_[i] - centre_[i]) / room(centre_[i]));
  }
  return 1 / largest;
}

}  // namespace orrery::implicit
