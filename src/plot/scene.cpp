#include "plot/scene.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "syntax/date.hpp"

namespace orrery::plot {
namespace {

using Layer = Scene::Layer;

constexpr double kMargin = 0.04;
constexpr double kMostOblong = 3;
constexpr std::size_t kMostCells = 1024;  // Along one side of an image

bool valid_on(const Axis& axis, double value) {
  return std::isfinite(value) && (!axis.logarithmic || value > 0);
}

Scale scale_of(const Axis& axis, Range data, double margin) {
  const bool fixed = axis.limits && axis.limits->low < axis.limits->high && valid_on(axis, axis.limits->low);
  const Range range = fixed ? *axis.limits : data;
  const bool has_dates = axis.has_dates && !axis.logarithmic && !range.empty() &&
                         syntax::is_in_calendar(range.low) && syntax::is_in_calendar(range.high);
  Scale scale = Scale::around(has_dates && range.length() == 0 ? Range{range.low - 1, range.low + 1} : range,
                              axis.logarithmic, fixed ? 0 : margin);
  scale.has_dates = has_dates;
  scale.label = io::printable_line(axis.label);
  return scale;
}

/// The pieces of `points` between the neighbours that `apart` separates.
template <class Item, class Apart>
void split(const std::vector<Item>& points, std::vector<std::vector<Item>>& pieces, Apart apart) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (i == 0 || apart(i)) pieces.emplace_back();
    pieces.back().push_back(points[i]);
  }
}

std::vector<Stroke> valid_strokes(const Trace& trace, const Figure& figure) {
  const auto invalid = [&](const Point& p) { return !valid_on(figure.x, p.x) || !valid_on(figure.y, p.y); };
  std::vector<Stroke> pieces;
  for (const Stroke& stroke : trace.strokes()) {
    split(stroke, pieces, [&](std::size_t i) { return invalid(stroke[i - 1]) || invalid(stroke[i]); });
  }
  std::erase_if(pieces, [&](const Stroke& piece) { return invalid(piece.front()); });
  return pieces;
}

/// Tells motion from unrelated points. DESIRE only draws dots, so its programs never say which they mean.
class PathShape {
 public:
  PathShape(const std::vector<Stroke>& strokes, const Figure& figure) {
    Range x;
    Range y;
    for (const Stroke& stroke : strokes) {
      for (const Point& point : stroke) {
        x.include(point.x);
        y.include(point.y);
      }
    }
    x_ = scale_of(figure.x, x, 0);
    y_ = scale_of(figure.y, y, 0);
  }

  /// Whether many visible moves turn back or cross much of the picture.
  [[nodiscard]] bool is_cloud(const std::vector<Stroke>& strokes) const {
    std::size_t moves = 0;
    std::size_t jumps = 0;
    for (const Stroke& stroke : strokes) {
      Point before;
      for (std::size_t i = 1; i < stroke.size(); ++i) {
        const Point now = move(stroke, i);
        const double distance = std::hypot(now.x, now.y);
        if (distance == 0) continue;
        const bool turns_back = now.x * before.x + now.y * before.y < 0;
        ++moves;
        if (distance > 0.02 && (turns_back || (distance > 0.3 && stroke.size() > 30))) ++jumps;
        before = now;
      }
    }
    constexpr std::size_t kScribble = 500;  // So many jumps spoil a picture, whatever their share
    return jumps > std::min(moves / 4, kScribble);
  }

  /// Whether the move to point `i` is a leap between two curves, like a sweep's return to its start.
  [[nodiscard]] bool leaps(const Stroke& stroke, std::size_t i) const {
    const double leap = distance(stroke, i);
    return leap > 0.1 && stroke.size() > 3 &&
           leap > 6 * std::max(distance(stroke, i - 1), distance(stroke, i + 1));
  }

 private:
  [[nodiscard]] Point move(const Stroke& stroke, std::size_t i) const {
    return {x_.fraction(stroke[i].x) - x_.fraction(stroke[i - 1].x),
            y_.fraction(stroke[i].y) - y_.fraction(stroke[i - 1].y)};
  }

  [[nodiscard]] double distance(const Stroke& stroke, std::size_t i) const {
    if (i == 0 || i >= stroke.size()) return 0;
    const Point step = move(stroke, i);
    return std::hypot(step.x, step.y);
  }

  Scale x_;
  Scale y_;
};

Layer layer_of(const Series& series, const Figure& figure) {
  std::vector<Stroke> strokes = valid_strokes(series.trace, figure);
  bool cloud = series.style == Series::Style::Points;
  if (series.style == Series::Style::Automatic && series.trace.kind() == Trace::Kind::Path) {
    const PathShape shape(strokes, figure);
    cloud = shape.is_cloud(strokes);
    if (!cloud) {
      for (const Stroke& stroke : std::exchange(strokes, {})) {
        split(stroke, strokes, [&](std::size_t i) { return shape.leaps(stroke, i); });
      }
    }
  }
  Layer layer;
  for (Stroke& stroke : strokes) {
    if (cloud || std::ranges::count(stroke, stroke.front()) == std::ssize(stroke)) {
      layer.dots.insert(layer.dots.end(), stroke.begin(), cloud ? stroke.end() : stroke.begin() + 1);
    } else {
      layer.lines.push_back(std::move(stroke));
    }
  }
  // The more there is, the lighter it is drawn, so that density shows.
  const bool faint = series.style == Series::Style::Faint || layer.lines.size() > 40;
  layer.line_width = faint ? 0.8 : 1.6;
  layer.dot_radius = layer.dots.size() > 3000 ? 1 : layer.dots.size() > 100 ? 1.6 : 3;
  layer.opacity = faint || layer.dots.size() > 3000 ? 0.55 : 1;
  return layer;
}

Layer layer_of(const Band& band, const Figure& figure) {
  std::vector<Band::Slice> slices = band.slices();
  std::erase_if(
      slices, [&](const Band::Slice& s) { return !valid_on(figure.x, s.x) || !valid_on(figure.y, s.high); });
  Layer layer{.opacity = 0.22};
  split(slices, layer.areas, [&](std::size_t i) { return slices[i].x < slices[i - 1].x; });
  return layer;
}

Layer layer_of(const Bars& bars, const Figure& figure) {
  constexpr double kGap = 0.04;
  Layer layer{.opacity = 0.75};
  for (std::size_t i = 0; i < bars.heights.size() && i + 1 < bars.edges.size(); ++i) {
    const double left = std::lerp(bars.edges[i], bars.edges[i + 1], kGap);
    const double right = std::lerp(bars.edges[i + 1], bars.edges[i], kGap);
    if (!valid_on(figure.x, left) || !valid_on(figure.x, right) || !valid_on(figure.y, bars.heights[i]))
      continue;
    const auto [low, high] = std::minmax({0.0, bars.heights[i]});
    if (low < high) layer.areas.push_back({{left, low, high}, {right, low, high}});
  }
  return layer;
}

Scene::Image image_of(const HeatMap& map) {
  Scene::Image image{map.rows(), map.columns, map.values, map.x, map.y};
  image.values.resize(image.rows * image.columns, NAN);
  if (map.x.empty()) image.x = {0.5, static_cast<double>(image.columns) + 0.5};
  if (map.y.empty()) image.y = {0.5, static_cast<double>(image.rows) + 0.5};
  Range values;
  for (double& value : image.values) {
    if (std::isinf(value)) value = NAN;
    values.include(value);
  }
  image.colours = Scale::around(values, false, 0);
  image.colours.label = io::printable_line(map.label);
  return image.reduced(kMostCells, kMostCells);
}

/// The ranges of x and y that the scene's contents need.
std::pair<Range, Range> extent(const Scene& scene, const Figure& figure) {
  Range x = scene.image ? scene.image->x : Range{};
  Range y = scene.image ? scene.image->y : Range{};
  const auto include = [&](const Point& point) {
    x.include(point.x);
    if (valid_on(figure.y, point.y)) y.include(point.y);
  };
  for (const Layer& layer : scene.layers) {
    std::ranges::for_each(layer.dots, include);
    for (const Stroke& line : layer.lines) std::ranges::for_each(line, include);
    for (const auto& area : layer.areas) {
      for (const Band::Slice& slice : area) {
        include({slice.x, slice.low});
        include({slice.x, slice.high});
      }
    }
  }
  return {x, y};
}

void widen_to(Range& range, double length) {
  const double extra = std::max(0.0, length - range.length()) / 2;
  range = {range.low - extra, range.high + extra};
}

}  // namespace

Scene::Scene(const Figure& figure) : title(io::printable_line(figure.title)) {
  const auto add_layers = [&](const auto& items, Colour next) {
    for (const auto& item : items) {
      Layer& layer = layers.emplace_back(layer_of(item, figure));
      layer.label = io::printable_line(item.label);
      while (std::ranges::count(figure.series, next, &Series::colour) > 0) ++next;
      layer.colour = rgb_of(item.colour == kNextColour ? next++ : item.colour);
    }
    return next;
  };
  // The n-th band goes with the n-th series, while bars are quantities of their own.
  const Colour after_bars = add_layers(figure.bars, 0);
  add_layers(figure.bands, after_bars);
  add_layers(figure.series, after_bars);
  if (figure.heat_map && figure.heat_map->rows() > 0) image = image_of(*figure.heat_map);

  const auto [x_data, y_data] = extent(*this, figure);
  const bool against_time =
      figure.bars.empty() && std::ranges::all_of(figure.series, [](const Series& series) {
        return series.trace.kind() == Trace::Kind::History && series.style != Series::Style::Points;
      });
  x = scale_of(figure.x, x_data, image || against_time ? 0 : kMargin);
  y = scale_of(figure.y, y_data, image ? 0 : kMargin);
  if (!figure.bars.empty() && !figure.y.limits && y_data.low == 0 && y_data.high > 0) y.range.low = 0;
  if (y.logarithmic) {
    for (Layer& layer : layers) {
      for (auto& area : layer.areas) {
        for (Band::Slice& slice : area) slice.low = slice.low > 0 ? slice.low : y.range.low;
      }
    }
  }

  if (image) {
    x.whole = figure.heat_map->x.empty();
    y.whole = y.reversed = figure.heat_map->y.empty();
    aspect = std::clamp(x.range.length() / y.range.length(), 1 / kMostOblong, 3 * kMostOblong);
  } else if (figure.equal_aspect && !x.logarithmic && !y.logarithmic) {
    widen_to(x.range, y.range.length() / kMostOblong);
    widen_to(y.range, x.range.length() / kMostOblong);
    aspect = x.range.length() / y.range.length();
  }
}

Scene::Image Scene::Image::reduced(std::size_t most_rows, std::size_t most_columns) const {
  Image result{std::min(rows, most_rows), std::min(columns, most_columns), {}, x, y, colours};
  result.values.resize(result.rows * result.columns);
  std::vector<double> counts(result.values.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const double value = values[row * columns + column];
      if (std::isnan(value)) continue;
      const std::size_t cell = row * result.rows / rows * result.columns + column * result.columns / columns;
      result.values[cell] += value;
      ++counts[cell];
    }
  }
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    result.values[cell] = counts[cell] > 0 ? result.values[cell] / counts[cell] : NAN;
  }
  return result;
}

}  // namespace orrery::plot
