#pragma once

#include <cmath>
#include <complex>
#include <functional>
#include <vector>

namespace orrery::analysis {

using Complex = std::complex<double>;

/// The ratio of an output's phasor to an input's.
struct Gain {
  Complex value;
  double error = 0;  ///< A bound on what rounding may have done to it
};

/// A frequency response, and what is known of its shape. Frequencies are in radians per unit of time.
struct Response {
  std::function<Gain(double frequency)> at;
  std::vector<Complex> poles;  ///< In the s-plane. For a large model, only bounds on their magnitudes
  double dead_time = 0;        ///< The least delay on the way from input to output
  double nyquist = HUGE_VAL;   ///< Beyond it the response only repeats itself
  bool ripples = false;        ///< It never settles at high frequencies, because of other delays or aliases
  bool is_costly = false;
};

}  // namespace orrery::analysis
