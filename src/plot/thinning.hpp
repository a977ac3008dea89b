#pragma once

#include <optional>

#include "plot/scale.hpp"

namespace orrery::plot {

/// Drops the detail of a long stroke that a picture of some size could not show.
class Thinning {
 public:
  /// The scales must outlive it. The size is in pixels.
  Thinning(const Scale& x, const Scale& y, Point size) : x_(x), y_(y), size_(size) {}

  /// Without the points that lie on a straight way between their neighbours.
  [[nodiscard]] Stroke straightened(const Stroke& stroke) const;
  /// The outline of the ink, if the stroke goes from left to right with many turns in a column of pixels.
  [[nodiscard]] std::optional<Stroke> outline(const Stroke& stroke) const;

 private:
  [[nodiscard]] Point pixel(const Point& point) const;

  const Scale& x_;
  const Scale& y_;
  Point size_;
};

}  // namespace orrery::plot
