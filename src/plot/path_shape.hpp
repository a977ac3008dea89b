#pragma once

#include "plot/scale.hpp"

namespace orrery::plot {

/// Tells motion from unrelated points. DESIRE only draws dots, so its programs never say which they mean.
class PathShape {
 public:
  /// The scales of a picture of this path alone.
  PathShape(Scale x, Scale y) : x_(std::move(x)), y_(std::move(y)) {}

  /// Whether many visible moves turn back or cross much of the picture.
  [[nodiscard]] bool is_cloud(const std::vector<Stroke>& strokes) const;
  /// Whether the move to point `i` is a leap between two curves, like a sweep's return to its start.
  [[nodiscard]] bool leaps(const Stroke& stroke, std::size_t i) const;

 private:
  [[nodiscard]] Point move(const Stroke& stroke, std::size_t i) const;
  [[nodiscard]] double distance(const Stroke& stroke, std::size_t i) const;

  Scale x_;
  Scale y_;
};

}  // namespace orrery::plot
