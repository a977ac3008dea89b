#pragma once

#include "plot/figure.hpp"
#include "plot/scale.hpp"

namespace orrery::plot {

bool valid_on(const Axis& axis, double value);
/// Within the axis's limits, or else around the data with a margin that is a share of its length.
Scale scale_of(const Axis& axis, Range data, double margin);

/// The pieces of `points` between the neighbours that `apart` separates.
template <class Item, class Apart>
void split(const std::vector<Item>& points, std::vector<std::vector<Item>>& pieces, Apart apart) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (i == 0 || apart(i)) pieces.emplace_back();
    pieces.back().push_back(points[i]);
  }
}

/// All that a series has to show on its figure's axes, as lines and dots.
struct Shape {
  struct Line {
    Stroke points;
    bool is_thinned = false;  ///< See Trace::is_thinned
  };

  Shape(const Series& series, const Figure& figure);

  std::vector<Line> lines;
  std::vector<Dot> dots;
  Range x;
  Range y;
};

}  // namespace orrery::plot
