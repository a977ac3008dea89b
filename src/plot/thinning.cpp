#include "plot/thinning.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::plot {

Point Thinning::pixel(const Point& point) const {
  return {size_.x * x_.fraction(point.x), size_.y * y_.fraction(point.y)};
}

Stroke Thinning::straightened(const Stroke& stroke) const {
  constexpr double kInvisible = 0.1;
  Stroke kept = {stroke.front()};
  Point anchor = pixel(stroke.front());
  Point heading;
  double reach = 0;
  for (std::size_t i = 1; i < stroke.size(); ++i) {
    const Point here = pixel(stroke[i]);
    const double along = (here.x - anchor.x) * heading.x + (here.y - anchor.y) * heading.y;
    const double aside = (here.x - anchor.x) * heading.y - (here.y - anchor.y) * heading.x;
    if (along > reach && std::abs(aside) < kInvisible) {
      kept.back() = stroke[i];
      reach = along;
      continue;
    }
    anchor = pixel(kept.back());
    reach = std::hypot(here.x - anchor.x, here.y - anchor.y);
    heading = {(here.x - anchor.x) / reach, (here.y - anchor.y) / reach};
    kept.push_back(stroke[i]);
  }
  return kept;
}

std::optional<Stroke> Thinning::outline(const Stroke& stroke) const {
  const auto column_of = [&](const Point& point) { return std::floor(pixel(point).x); };
  if (!std::ranges::is_sorted(stroke, {}, &Point::x)) return std::nullopt;
  Stroke top;
  Stroke bottom;
  const auto pinch = [&](const Point& point) {
    top.push_back(point);
    bottom.push_back(point);
  };
  std::size_t columns = 0;
  for (auto first = stroke.begin(); first != stroke.end(); ++columns) {
    const double column = column_of(*first);
    const auto end = std::find_if(first + 1, stroke.end(), [&](Point p) { return column_of(p) != column; });
    const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::y);
    // Across a gap, the ink is a plain line.
    if (first == stroke.begin() || column_of(first[-1]) < column - 1) pinch(*first);
    top.push_back(*high);
    bottom.push_back(*low);
    if (end == stroke.end() || column_of(*end) > column + 1) pinch(end[-1]);
    first = end;
  }
  if (stroke.size() < 3 * columns) return std::nullopt;
  top.insert(top.end(), bottom.rbegin(), bottom.rend());
  return top;
}

}  // namespace orrery::plot
