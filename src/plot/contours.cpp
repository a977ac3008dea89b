#include "plot/contours.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "plot/scale.hpp"

namespace orrery::plot {
namespace {

using Edge = std::pair<std::size_t, std::size_t>;  // Its nodes, the one below the level first
using Successors = std::map<Edge, Edge>;

/// A curve enters a cell where its rim rises through the level, and leaves where it falls. Neighbours go
/// round their common edge in opposite senses, so the pieces join head to tail.
void join_in_cell(const Grid& grid, std::size_t corner, double level, Successors& next) {
  const std::array nodes = {corner, corner + 1, corner + grid.x.size() + 1, corner + grid.x.size()};
  const auto node = [&](std::size_t i) { return nodes[i % 4]; };
  const auto is_above = [&](std::size_t i) { return grid.heights[node(i)] > level; };
  double centre = 0;
  for (const std::size_t each : nodes) centre += grid.heights[each] / 4;
  if (!std::isfinite(centre)) return;
  // At a saddle, the curves cut off the corners that differ from the centre.
  const std::size_t turn = centre > level ? 3 : 1;
  for (std::size_t entry = 0; entry < 4; ++entry) {
    if (is_above(entry) || !is_above(entry + 1)) continue;
    std::size_t exit = entry;
    while (!is_above(exit) || is_above(exit + 1)) exit += turn;
    next[{node(entry), node(entry + 1)}] = {node(exit + 1), node(exit)};
  }
}

Point crossing(const Grid& grid, Edge edge, double level) {
  const auto [from, to] = edge;
  const double share = (level - grid.heights[from]) / (grid.heights[to] - grid.heights[from]);
  const std::size_t width = grid.x.size();
  return {std::lerp(grid.x[from % width], grid.x[to % width], share),
          std::lerp(grid.y[from / width], grid.y[to / width], share)};
}

Range finite_range(const std::vector<double>& values) {
  Range range;
  for (const double value : values) {
    if (std::isfinite(value)) range.include(value);
  }
  return range;
}

std::vector<double> round_levels(const Grid& grid) {
  constexpr int kMostLevels = 10;
  const Range heights = finite_range(grid.heights);
  std::vector<double> levels;
  for (const Tick& tick : Scale::around(heights, false, 0).ticks(kMostLevels)) {
    if (tick.value > heights.low && tick.value < heights.high) levels.push_back(tick.value);
  }
  return levels;
}

/// The ends of the scale would be lost on a dark or a light page.
void spread_shades(Figure& figure) {
  const auto count = static_cast<double>(
      std::ranges::count_if(figure.series, [](const Series& series) { return series.shade.has_value(); }));
  double place = 0;
  for (Series& series : figure.series) {
    if (series.shade) series.shade = std::lerp(0.1, 0.92, (place++ + 0.5) / count);
  }
}

}  // namespace

std::vector<Stroke> contour(const Grid& grid, double level) {
  Successors next;
  for (std::size_t corner = 0; corner + grid.x.size() < grid.heights.size(); ++corner) {
    if ((corner + 1) % grid.x.size() != 0) join_in_cell(grid, corner, level, next);
  }
  std::vector<Stroke> curves;
  const auto walk_from = [&](Edge edge) {
    Stroke& curve = curves.emplace_back(1, crossing(grid, edge, level));
    while (const auto link = next.extract(edge)) curve.push_back(crossing(grid, edge = link.mapped(), level));
  };
  // Open curves are started at their tails, and the closed ones that are left anywhere.
  std::set<Edge> tails;
  for (const auto& [from, to] : next) tails.insert(from);
  for (const auto& [from, to] : next) tails.erase(to);
  std::ranges::for_each(tails, walk_from);
  while (!next.empty()) walk_from(next.begin()->first);
  return curves;
}

void add_contours(Figure& figure, const Grid& grid, std::vector<double> levels,
                  const std::function<std::string(double level)>& label_of) {
  const Range x = finite_range(grid.x);
  const Range y = finite_range(grid.y);
  Series& rim =
      figure.series.emplace_back(Series{"", Trace(Trace::Kind::Path), Series::Style::Faint, kGuideColour});
  for (const Point corner :
       Stroke{{x.low, y.low}, {x.high, y.low}, {x.high, y.high}, {x.low, y.high}, {x.low, y.low}})
    rim.trace.add(corner.x, corner.y);

  if (levels.empty()) levels = round_levels(grid);
  std::erase_if(levels, [](double level) { return !std::isfinite(level); });
  std::ranges::sort(levels);
  for (const double level : levels) {
    Series& series = figure.series_named(label_of(level), Trace::Kind::Path);
    series.style = Series::Style::Line;
    series.shade = 0;
    for (const Stroke& curve : contour(grid, level)) {
      for (const Point& point : curve) series.trace.add(point.x, point.y);
      series.trace.lift_pen();
    }
  }
  spread_shades(figure);
}

}  // namespace orrery::plot
