#include "plot/detail.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plot/thinning.hpp"

namespace orrery::plot {
namespace {

using Layer = Scene::Layer;

constexpr std::size_t kScreenColumns = 2048;
constexpr std::size_t kZoomableColumns = 65536;
constexpr std::size_t kPointsPerColumn = 4;  // A line with no more than this is left whole
constexpr std::size_t kMostPathPoints = 65536;
constexpr std::size_t kMostDots = 16384;
constexpr std::size_t kZoomablePoints = kPointsPerColumn * kZoomableColumns;
constexpr int kShades = 5;

bool is_beyond(double from, double to) { return (from < 0 && to < 0) || (from > 1 && to > 1); }

/// Whether the values rise, fall and rise again, or the other way round.
bool swings(std::span<const Point> points) {
  int turns = 0;
  double heading = 0;
  for (std::size_t i = 1; i < points.size() && turns < 2; ++i) {
    const double rise = points[i].y - points[i - 1].y;
    if (rise != 0 && std::exchange(heading, std::copysign(1.0, rise)) * rise < 0) ++turns;
  }
  return turns == 2;
}

/// The more there is, the lighter it is drawn, so that density shows.
void set_dots(Layer& layer, const std::vector<Dot>& dots) {
  for (const Dot& dot : dots) layer.dots.push_back(dot.point);
  layer.dot_radius = dots.size() > 3000 ? 1 : dots.size() > 100 ? 1.6 : 3;
  if (dots.size() > 3000) layer.opacity = dots.size() > kMostPathPoints ? 0.3 : 0.55;
}

/// By the logarithm of each dot's count.
std::vector<Layer> shaded(const std::vector<Dot>& dots, const Layer& layer) {
  std::vector<Layer> shades(kShades, layer);
  double most = 2;
  for (const Dot& dot : dots) most = std::max(most, dot.count);
  for (const Dot& dot : dots) {
    const double level = std::log(std::max(dot.count, 1.0)) / std::log(most);
    shades[std::lround(level * (kShades - 1))].dots.push_back(dot.point);
  }
  for (int i = 0; i < kShades; ++i) {
    shades[i].dot_radius = dots.size() > 3000 ? 1.1 : 1.6;
    shades[i].opacity = std::lerp(0.3, 1.0, i / (kShades - 1.0));
    if (i + 1 < kShades) shades[i].label.clear();
  }
  return shades;
}

}  // namespace

Detail::Detail(Scale x, Scale y, bool is_zoomable, std::size_t lines)
    : x_(std::move(x)), y_(std::move(y)), is_zoomable_(is_zoomable) {
  const std::size_t shared =
      (is_zoomable ? 2 * kZoomableColumns : 16 * kScreenColumns) / std::max<std::size_t>(lines, 1);
  columns_ = std::clamp(shared, kScreenColumns / 8, is_zoomable ? kZoomableColumns : kScreenColumns);
}

std::vector<Layer> Detail::layers_of(Shape shape, Trace::Kind kind, Layer layer) {
  if (kind == Trace::Kind::History) {
    for (Shape::Line& line : std::exchange(shape.lines, {})) add_history(std::move(line), layer);
  } else if (add_paths(shape.lines, layer)) {
    shape.lines.clear();
  }
  const std::size_t most = is_zoomable_ ? kZoomablePoints : kMostDots;
  if (shape.dots.size() > most) {
    has_left_out_ = true;
    std::erase_if(shape.dots, [&](const Dot& dot) {
      const Point place = place_of(dot.point);
      return is_beyond(place.x, place.x) || is_beyond(place.y, place.y);
    });
  }
  if (shape.lines.empty() && shape.dots.size() <= most &&
      std::ranges::all_of(shape.dots, [](const Dot& dot) { return dot.count == 1; })) {
    set_dots(layer, shape.dots);
    std::vector<Layer> whole;
    whole.push_back(std::move(layer));
    return whole;
  }
  has_left_out_ = true;
  return shaded(binned(shape), layer);
}

const Point* Detail::end_of_column(const Point* first, const Point* end) const {
  const auto column_of = [&](const Point& point) {
    return std::floor(x_.fraction(point.x) * static_cast<double>(columns_));
  };
  const double column = column_of(*first);
  return std::partition_point(first + 1, end, [&](const Point& point) { return column_of(point) == column; });
}

/// Keeps the ends, and the lowest and highest point of each column.
void Detail::add_history(Shape::Line line, Layer& layer) {
  std::span<const Point> points = line.points;
  const bool is_coarse = line.is_thinned && points.size() > 2 * kScreenColumns;
  if (points.size() <= kPointsPerColumn * columns_ && !is_coarse)
    return layer.lines.push_back(std::move(line.points));
  has_left_out_ = true;
  const bool rises = (x_.fraction(points.back().x) > x_.fraction(points.front().x));
  const auto reached = [&](double share) {
    return std::ranges::partition_point(points,
                                        [&](const Point& point) {
                                          return (rises ? x_.fraction(point.x) : 1 - x_.fraction(point.x)) <
                                                 share;
                                        }) -
           points.begin();
  };
  const std::ptrdiff_t from = std::max<std::ptrdiff_t>(reached(0) - 1, 0);
  points = points.subspan(from, std::min(reached(1) + 1, std::ssize(points)) - from);
  if (points.size() < 2) return;

  // Eight points of a thinned stroke hold the extremes of three stretches.
  const bool is_long = points.size() > kPointsPerColumn * columns_;
  if (is_long || is_coarse) add_envelope(points, is_coarse ? 8 : 1, layer);
  if (!is_long) return void(layer.lines.emplace_back(points.begin(), points.end()));
  Stroke& kept = layer.lines.emplace_back(1, points.front());
  for (const Point* first = &points[1]; first != &points.back();) {
    const Point* end = end_of_column(first, &points.back());
    const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::y);
    kept.push_back(*std::min(low, high));
    if (low != high) kept.push_back(*std::max(low, high));
    first = end;
  }
  kept.push_back(points.back());
}

/// Fills the columns within which the curve swings. Their extremes alone would look like a slower swing.
void Detail::add_envelope(std::span<const Point> points, std::size_t fewest, Layer& layer) const {
  const Point* const last = points.data() + points.size();
  bool is_open = false;
  for (const Point* first = points.data(); first != last;) {
    const std::span column(
        first, std::max(end_of_column(first, last), first + std::min<std::size_t>(fewest, last - first)));
    first += column.size();
    const bool was_open = std::exchange(is_open, swings(column));
    if (!is_open) continue;
    const auto [low, high] = std::ranges::minmax(column, {}, &Point::y);
    // Each area ends on a slice at its far edge, which the next column moves on.
    if (was_open) {
      layer.areas.back().pop_back();
    } else {
      layer.areas.push_back({{column.front().x, low.y, high.y}});
    }
    layer.areas.back().push_back({column[column.size() / 2].x, low.y, high.y});
    layer.areas.back().push_back({column.back().x, low.y, high.y});
  }
}

bool Detail::add_paths(const std::vector<Shape::Line>& lines, Layer& layer) {
  std::size_t count = 0;
  for (const Shape::Line& line : lines) count += line.points.size();
  if (count <= (is_zoomable_ ? kZoomablePoints : kMostDots)) {
    for (const Shape::Line& line : lines) layer.lines.push_back(line.points);
    return true;
  }
  has_left_out_ = true;
  const Thinning thinning(x_, y_, {kScreenColumns / 2.0, kScreenColumns / 4.0});
  count = 0;
  for (const Shape::Line& line : lines) {
    const Stroke& points = line.points;
    std::vector<Stroke> pieces;
    split(points, pieces, [&](std::size_t i) {
      const auto [from, to] = std::pair(place_of(points[i - 1]), place_of(points[i]));
      return is_beyond(from.x, to.x) || is_beyond(from.y, to.y);
    });
    for (const Stroke& piece : pieces) {
      if (piece.size() > 1) count += layer.lines.emplace_back(thinning.straightened(piece)).size();
    }
    if (count <= (is_zoomable_ ? kZoomablePoints : kMostPathPoints)) continue;
    layer.lines.clear();
    return false;
  }
  return true;
}

/// A dot for each bin of the view that the shape touches.
std::vector<Dot> Detail::binned(const Shape& shape) const {
  constexpr double kMostParts = 32;
  const std::size_t rows = is_zoomable_ ? 384 : 256;
  const std::size_t columns = 2 * rows;
  std::vector<Dot> bins(rows * columns, {.count = 0});
  const auto add = [&](const Dot& dot) {
    const Point place = place_of(dot.point);
    if (!(place.x >= 0 && place.x <= 1 && place.y >= 0 && place.y <= 1)) return;
    const auto index = [](double share, std::size_t count) {
      return std::min(static_cast<std::size_t>(share * static_cast<double>(count)), count - 1);
    };
    Dot& bin = bins[index(place.y, rows) * columns + index(place.x, columns)];
    bin = {bin.count > 0 ? bin.point : dot.point, bin.count + dot.count};
  };
  std::ranges::for_each(shape.dots, add);
  for (const Shape::Line& line : shape.lines) {
    for (std::size_t i = 1; i < line.points.size(); ++i) {
      const Point& from = line.points[i - 1];
      const Point& to = line.points[i];
      const auto [start, end] = std::pair(place_of(from), place_of(to));
      const double crossed =
          static_cast<double>(rows) * std::max(2 * std::abs(end.x - start.x), std::abs(end.y - start.y));
      const int parts = 1 + static_cast<int>(std::fmin(crossed, kMostParts));
      for (int part = 0; part < parts; ++part) {
        const double share = static_cast<double>(part) / parts;
        add({{from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)}});
      }
    }
  }
  std::erase_if(bins, [](const Dot& bin) { return bin.count == 0; });
  return bins;
}

}  // namespace orrery::plot
