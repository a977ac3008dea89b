#pragma once

#include <complex>
#include <string>
#include <vector>

#include "syntax/source.hpp"

namespace orrery::analysis {

enum class Verdict {
  Stable,
  Marginal,  ///< Some mode neither grows nor decays
  Drifting,  ///< Such a mode is repeated, and grows as a power of t
  Unstable,
};

/// The modes of a linearised model.
struct Stability {
  std::vector<std::complex<double>> eigenvalues;  ///< In the s-plane, if the model is continuous
  Verdict of_equations = Verdict::Stable;         ///< By those

  std::vector<std::complex<double>> poles;  ///< Of the map that takes it through one `period`
  double period = 0;
  double radius = 0;  ///< The spectral radius
  Verdict verdict = Verdict::Stable;

  bool has_fixed_step = false;
  double largest_stable_step = 0;
  std::vector<std::string> left_out;        ///< States that feed nothing
  std::vector<syntax::Location> saturated;  ///< Limiters that have opened a loop
};

}  // namespace orrery::analysis
