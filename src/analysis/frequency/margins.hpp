#pragma once

#include <optional>

#include "analysis/frequency/sweep.hpp"

namespace orrery::analysis {

/// How far a loop L is from 1 + L = 0, and at which frequency.
struct Margin {
  double size = 0;
  double frequency = 0;
};

struct Margins {
  Margins() = default;
  /// The sweep must have samples.
  Margins(const Sweep& sweep, const Response& loop);

  std::optional<Margin> rise;   ///< The least rise of the gain that reaches it, in decibels
  std::optional<Margin> fall;   ///< The least fall, which is negative
  std::optional<Margin> phase;  ///< The least lag, in degrees. It is negative for a lead
  /// How often L goes clockwise round -1, over all frequencies. By Nyquist's criterion, closing the loop adds
  /// that many unstable poles.
  int encirclements = 0;

  /// The smaller of the rise and the fall.
  [[nodiscard]] std::optional<Margin> gain() const;
};

double decibels(double level);
double degrees(double phase);

}  // namespace orrery::analysis
