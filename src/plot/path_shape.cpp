#include "plot/path_shape.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::plot {
namespace {

double length_of(Point move) { return std::sqrt(move.x * move.x + move.y * move.y); }

}  // namespace

bool PathShape::is_cloud(const std::vector<Stroke>& strokes) const {
  constexpr std::size_t kScribble = 500;  // So many jumps spoil a picture, whatever their share
  std::size_t moves = 0;
  std::size_t jumps = 0;
  for (const Stroke& stroke : strokes) {
    Point before;
    for (std::size_t i = 1; i < stroke.size() && jumps <= kScribble; ++i) {
      const Point now = move(stroke, i);
      const double distance = length_of(now);
      if (distance == 0) continue;
      const bool turns_back = now.x * before.x + now.y * before.y < 0;
      ++moves;
      if (distance > 0.02 && (turns_back || (distance > 0.3 && stroke.size() > 30))) ++jumps;
      before = now;
    }
  }
  return jumps > std::min(moves / 4, kScribble);
}

bool PathShape::leaps(const Stroke& stroke, std::size_t i) const {
  const double leap = distance(stroke, i);
  return leap > 0.1 && stroke.size() > 3 &&
         leap > 6 * std::max(distance(stroke, i - 1), distance(stroke, i + 1));
}

Point PathShape::move(const Stroke& stroke, std::size_t i) const {
  return {x_.fraction(stroke[i].x) - x_.fraction(stroke[i - 1].x),
          y_.fraction(stroke[i].y) - y_.fraction(stroke[i - 1].y)};
}

double PathShape::distance(const Stroke& stroke, std::size_t i) const {
  return i == 0 || i >= stroke.size() ? 0 : length_of(move(stroke, i));
}

}  // namespace orrery::plot
