#include "plot/shape.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "plot/path_shape.hpp"
#include "syntax/date.hpp"

namespace orrery::plot {
namespace {

using Style = Series::Style;

/// Each value holds until the next point.
Stroke staircase(const Stroke& points) {
  Stroke stairs;
  for (const Point& point : points) {
    if (!stairs.empty() && stairs.back().y != point.y) stairs.push_back({point.x, stairs.back().y});
    stairs.push_back(point);
  }
  return stairs;
}

}  // namespace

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
  scale.reversed = axis.reversed;
  scale.label = io::printable_line(axis.label);
  return scale;
}

Shape::Shape(const Series& series, const Figure& figure) {
  const auto invalid = [&](const Point& p) { return !valid_on(figure.x, p.x) || !valid_on(figure.y, p.y); };
  const auto include = [&](const Point& point) {
    if (invalid(point)) return false;
    x.include(point.x);
    y.include(point.y);
    return true;
  };
  std::ranges::copy_if(series.trace.cloud().dots(), std::back_inserter(dots), include, &Dot::point);

  std::vector<Stroke> strokes;
  std::vector<bool> thinned;
  std::size_t number = 0;
  for (Stroke& stroke : series.trace.strokes()) {
    // An error bar that reaches below a logarithmic axis goes to its bottom.
    if (std::ranges::count_if(stroke, include) == std::ssize(stroke) || series.style == Style::ErrorBars) {
      strokes.push_back(std::move(stroke));
    } else {
      split(stroke, strokes, [&](std::size_t i) { return invalid(stroke[i - 1]) || invalid(stroke[i]); });
    }
    thinned.resize(strokes.size(), series.trace.is_thinned(number++));
  }

  bool is_cloud = series.style == Style::Points;
  if (series.style == Style::Automatic && series.trace.kind() == Trace::Kind::Path) {
    std::erase_if(strokes, [&](const Stroke& piece) { return invalid(piece.front()); });
    const PathShape path(scale_of(figure.x, x, 0), scale_of(figure.y, y, 0));
    is_cloud = path.is_cloud(strokes);
    for (const Stroke& stroke : is_cloud ? std::vector<Stroke>() : std::exchange(strokes, {}))
      split(stroke, strokes, [&](std::size_t i) { return path.leaps(stroke, i); });
    thinned.resize(strokes.size());
  }
  for (std::size_t i = 0; i < strokes.size(); ++i) {
    Stroke& stroke = strokes[i];
    if (invalid(stroke.back())) continue;
    if (is_cloud) {
      for (const Point& point : stroke) dots.push_back({point});
    } else if (std::ranges::all_of(stroke, [&](const Point& point) { return point == stroke.front(); })) {
      dots.push_back({stroke.front()});
    } else {
      lines.push_back({series.style == Style::Steps ? staircase(stroke) : std::move(stroke), thinned[i]});
    }
  }
}

}  // namespace orrery::plot
