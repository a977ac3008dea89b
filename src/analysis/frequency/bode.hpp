#pragma once

#include <span>

#include "analysis/frequency/margins.hpp"
#include "analysis/state_form.hpp"

namespace orrery::analysis {

struct Bode {
  std::vector<Sample> samples;
  double resolved = HUGE_VAL;               ///< Above this frequency the samples may miss features
  double period = 0;                        ///< Of the sampled sections on the way
  std::vector<syntax::Location> saturated;  ///< Limiters that have opened a loop

  // Between an input and an output
  double first_slope = 0;  ///< The power of the frequency that the gain starts with
  std::optional<double> static_gain;
  std::optional<Sample> peak;
  std::optional<double> bandwidth;  ///< Where the gain first falls to 1/sqrt(2) of the static one

  // Of a loop
  Margins margins;
  std::optional<int> unstable_poles;  ///< Once it is closed, if Nyquist's criterion can tell
};

/// The frequency response from the subject's input to its output, or that of the loop opened at its input. It
/// chooses the frequencies unless some are given.
Bode analyse_frequencies(const Subject& subject, Loop loop, std::span<const double> frequencies);

}  // namespace orrery::analysis
