#pragma once

#include <limits>
#include <vector>

namespace orrery::plot {

struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

/// An interval, empty at first.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  [[nodiscard]] bool empty() const { return !(low <= high); }
  [[nodiscard]] double length() const { return high - low; }
  void include(double value) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  void include(const Range& other) {
    if (other.low < low) low = other.low;
    if (other.high > high) high = other.high;
  }
};

/// Points drawn without lifting the pen, such as one run's.
using Stroke = std::vector<Point>;

}  // namespace orrery::plot
