#pragma once

#include <complex>
#include <vector>

namespace orrery::analysis {

/// The poles of the map that takes a linearised model through one `period`.
struct Stability {
  std::vector<std::complex<double>> poles;
  double period = 0;
  double radius = 0;  ///< The spectral radius
  double largest_stable_step = 0;
};

}  // namespace orrery::analysis
