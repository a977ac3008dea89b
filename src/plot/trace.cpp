#include "plot/trace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace orrery::plot {
namespace {

constexpr std::size_t kShortestThinnedStroke = 256;
constexpr std::size_t kCrowd = 64;      // Strokes
constexpr std::size_t kStrokeCost = 3;  // The memory that one takes, in points

/// Keeps the ends and, of each four points, the lowest and highest.
void halve(Stroke& points) {
  std::size_t kept = 1;
  std::size_t next = 1;
  for (; next + 4 < points.size(); next += 4) {
    const auto [low, high] = std::ranges::minmax_element(std::span(&points[next], 4), {}, &Point::y);
    const auto [first, second] = std::pair(*std::min(low, high), *std::max(low, high));
    points[kept++] = first;
    points[kept++] = second;
  }
  points.erase(points.begin() + static_cast<std::ptrdiff_t>(kept),
               points.begin() + static_cast<std::ptrdiff_t>(next));
}

/// Whether the stroke reaches an edge of the ranges. That edge is then moved out of other strokes' reach.
bool claims_edge(const Stroke& stroke, Range& x, Range& y) {
  bool claimed = false;
  const auto claim = [&](double value, Range& range) {
    claimed = claimed || value <= range.low || value >= range.high;
    if (value <= range.low) range.low = -HUGE_VAL;
    if (value >= range.high) range.high = HUGE_VAL;
  };
  for (const Point& point : stroke) {
    claim(point.x, x);
    claim(point.y, y);
  }
  return claimed;
}

}  // namespace

void Trace::share_memory(std::size_t traces) {
  const std::size_t least = kind_ == Kind::Path ? kMostPoints / 4 : kMostPoints / 64;
  limit_ = std::clamp(2 * kMostPoints / traces, least, kMostPoints);
}

void Trace::add(double x, double y) {
  if (!std::isfinite(x) || !std::isfinite(y)) return lift_pen();
  if (kind_ == Kind::Path) return add_to_path({x, y});
  heights_.include(y);
  if (!passage_.empty()) add_passage({x, y});
  add_to_history({x, y});
}

void Trace::add(std::span<const double> rows, std::size_t width, std::size_t x_column, std::size_t y_column) {
  for (std::size_t row = 0; row + width <= rows.size(); row += width) {
    add(rows[row + x_column], rows[row + y_column]);
  }
}

void Trace::add_to_path(Point point) {
  if (is_binned()) return cloud_.add(point, limit_);
  stroke_.push_back(point);
  if (finished_points_ + stroke_.size() < limit_) return;
  lift_pen();
  for (const Finished& stroke : std::exchange(finished_, {})) {
    for (const Point& earlier : stroke.points) cloud_.add(earlier, limit_);
  }
}

void Trace::add_to_history(Point point) {
  last_ = point;
  if (stretch_ == 1) {
    stroke_.push_back(point);
  } else {
    if (in_stretch_ == 0 || point.y < lowest_.point.y) lowest_ = {point, in_stretch_};
    if (in_stretch_ == 0 || point.y >= highest_.point.y) highest_ = {point, in_stretch_};
    if (++in_stretch_ < 2 * stretch_) return;
    append_extremes(stroke_);
    in_stretch_ = 0;
  }
  if (stroke_.size() + 2 <= limit_) return;
  halve(stroke_);
  stretch_ *= 2;
}

void Trace::pass_through(double x, double y) {
  if (!stroke_.empty() && std::isfinite(y)) passage_.push_back({x, y});
}

/// By Bristol's swinging door: a point is left out if a straight line passes close enough to it. The
/// tolerance follows the passage's own height, so a ripple shows however small it is.
void Trace::add_passage(Point end) {
  passage_.push_back(end);
  Range height{last_.y, last_.y};
  for (const Point& point : passage_) height.include(point.y);
  heights_.include(height);
  const double tolerance = std::min(height.length() / 50, heights_.length() / 1000);
  Range new_extremes = height;
  const auto is_new_extreme = [&](const Point& point, double& extreme) {
    return point.y == extreme && point.y != end.y && std::exchange(extreme, NAN) != last_.y;
  };
  Range door{-HUGE_VAL, HUGE_VAL};  // The slopes from the last point that suit all those left out since
  for (std::size_t i = 0; i + 1 < passage_.size(); ++i) {
    const Point& point = passage_[i];
    const Point& next = passage_[i + 1];
    if (point == last_ || point == next) continue;
    const double run = std::abs(point.x - last_.x);
    door.low = std::max(door.low, (point.y - tolerance - last_.y) / run);
    door.high = std::min(door.high, (point.y + tolerance - last_.y) / run);
    const double slope = (next.y - last_.y) / std::abs(next.x - last_.x);
    const bool is_extreme =
        is_new_extreme(point, new_extremes.low) || is_new_extreme(point, new_extremes.high);
    if (!is_extreme && slope >= door.low && slope <= door.high) continue;
    add_to_history(point);
    door = {-HUGE_VAL, HUGE_VAL};
  }
  passage_.clear();
}

void Trace::append_extremes(Stroke& stroke) const {
  const auto [first, second] = std::ranges::minmax({lowest_, highest_}, {}, &Sample::index);
  stroke.push_back(first.point);
  if (second.index != first.index) stroke.push_back(second.point);
}

Stroke Trace::current_stroke() const {
  Stroke stroke;
  stroke.reserve(stroke_.size() + 3);
  stroke = stroke_;
  if (in_stretch_ > 0) append_extremes(stroke);
  if (stretch_ > 1 && stroke.back() != last_) stroke.push_back(last_);
  return stroke;
}

void Trace::lift_pen() {
  passage_.clear();
  if (stroke_.empty()) return;
  if (kind_ == Kind::Path) {
    finished_points_ += stroke_.size() + kStrokeCost;
    finished_.push_back({std::move(stroke_)});
  } else {
    finish_history(current_stroke(), stretch_ > 1);
  }
  stroke_ = Stroke();
  in_stretch_ = 0;
  stretch_ = 1;
}

void Trace::finish_history(Stroke stroke, bool is_thinned) {
  Range x = x_range_;
  Range y = y_range_;
  for (const Point& point : stroke) {
    x.include(point.x);
    y.include(point.y);
  }
  const bool widens = x.length() > x_range_.length() || y.length() > y_range_.length();
  x_range_ = x;
  y_range_ = y;
  const std::uint64_t number = strokes_arrived_++;
  if (number % stroke_spacing_ != 0 && !widens) return;
  // In a sweep each stroke widens the picture, and takes the place of the last.
  claims_edge(stroke, x, y);
  if (!finished_.empty() && is_spare(finished_.back(), x, y)) {
    finished_points_ -= finished_.back().points.size();
    finished_.pop_back();
  }

  shorten(finished_.emplace_back(Finished{std::move(stroke), number, is_thinned}));
  finished_points_ += finished_.back().points.size();
  while (finished_points_ > (strokes_arrived_ > kCrowd ? kCrowdLimit : std::max(limit_, kCrowdLimit)))
    thin_finished();
}

bool Trace::is_spare(const Finished& stroke, Range& x, Range& y) const {
  return !claims_edge(stroke.points, x, y) && stroke.number % stroke_spacing_ != 0;
}

void Trace::shorten(Finished& stroke) const {
  const std::size_t limit = finished_length_limit_;
  if (stroke.points.size() <= limit + limit / 4) return;
  while (stroke.points.size() > limit) halve(stroke.points);
  stroke.points.shrink_to_fit();
  stroke.is_thinned = true;
}

/// Strokes first lose detail. Once they have little left, fewer of them are kept.
void Trace::thin_finished() {
  if (finished_length_limit_ > kShortestThinnedStroke) {
    finished_length_limit_ /= 2;
    for (Finished& stroke : finished_) shorten(stroke);
  } else {
    const auto drop_spare = [&] {
      Range x = x_range_;
      Range y = y_range_;
      return std::erase_if(finished_, [&](const Finished& stroke) { return is_spare(stroke, x, y); });
    };
    const std::size_t dropped = drop_spare();
    if (3 * dropped < finished_.size()) {
      stroke_spacing_ *= 2;
      drop_spare();
    }
  }
  finished_points_ = 0;
  for (const Finished& stroke : finished_) finished_points_ += stroke.points.size();
}

std::vector<Stroke> Trace::strokes() const {
  std::vector<Stroke> all;
  all.reserve(finished_.size() + 1);
  for (const Finished& stroke : finished_) all.push_back(stroke.points);
  if (!stroke_.empty()) all.push_back(current_stroke());
  return all;
}

}  // namespace orrery::plot
