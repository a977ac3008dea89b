#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plot/figure.hpp"

namespace orrery::plot {

struct Grid {
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> heights;  ///< A row for each y. A cell with a corner that is not finite is left out
};

/// The curves at that height, by marching squares.
std::vector<Stroke> contour(const Grid& grid, double level);

/// Draws the grid's edge, and a series for each level. Without levels it chooses some round ones.
void add_contours(Figure& figure, const Grid& grid, std::vector<double> levels,
                  const std::function<std::string(double level)>& label_of);

}  // namespace orrery::plot
