#pragma once

#include <vector>

#include "implicit/ode_system.hpp"

namespace orrery::implicit {

/// A sliding switch is a ramp, which may be far narrower than the error that the tolerances allow in its
/// argument. A step that strayed from it would set the switch chattering again.
class Ramps {
 public:
  explicit Ramps(OdeSystem& system) : system_(system), point_(system.size()), rates_(system.size()) {}

  /// The factor on the tolerances that keeps the errors near `y` well within all ramps.
  double tightening(double t, std::span<const double> y);

 private:
  /// Evaluates the model at `point_`, and lists how far across its ramp each watched value is.
  void read_shares(double t, std::vector<double>& shares);

  OdeSystem& system_;
  std::vector<double> point_;
  std::vector<double> rates_;
  std::vector<double> centre_;
  std::vector<double> moved_;
};

}  // namespace orrery::implicit
