#pragma once

#include <string>
#include <vector>

#include "plot/geometry.hpp"

namespace orrery::plot {

struct Tick {
  double value = 0;
  std::string label;
};

/// An axis whose limits are settled: finite, apart, and positive if it is logarithmic.
struct Scale {
  std::string label;
  Range range;
  bool logarithmic = false;
  bool reversed = false;   ///< It runs downwards, as a matrix's rows do
  bool whole = false;      ///< Only whole numbers get a tick
  bool has_dates = false;  ///< Its values are days since 1970

  /// Covers `data`, with a margin on each side that is a share of its length.
  static Scale around(Range data, bool logarithmic, double margin);

  /// 0 at the left or bottom, and 1 at the other end.
  [[nodiscard]] double fraction(double value) const {
    const double along = logarithmic ? logarithmic_fraction(value) : (value - range.low) / range.length();
    return reversed ? 1 - along : along;
  }
  /// At round values, no more than `most`.
  [[nodiscard]] std::vector<Tick> ticks(int most) const;

 private:
  [[nodiscard]] double logarithmic_fraction(double value) const;
};

}  // namespace orrery::plot
