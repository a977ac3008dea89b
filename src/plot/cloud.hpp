#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "plot/geometry.hpp"

namespace orrery::plot {

/// A point that stands for `count` of them.
struct Dot {
  Point point;
  double count = 1;
};

/// Any number of points in bounded memory. They are binned, so no place that one has visited is left empty.
class Cloud {
 public:
  /// Keeps fewer than `limit` dots.
  void add(Point point, std::size_t limit) {
    dots_.push_back({point});
    if (dots_.size() >= limit) shrink_to(limit / 2);
  }
  /// Each is the first point that fell into its bin.
  [[nodiscard]] const std::vector<Dot>& dots() const { return dots_; }

 private:
  void shrink_to(std::size_t count);
  void merge_in_bins();

  std::vector<Dot> dots_;
  std::array<int, 2> resolution_ = {11, 11};  ///< log2 of the bins across the bulk of x, and of y
};

}  // namespace orrery::plot
