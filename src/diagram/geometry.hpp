#pragma once

#include <algorithm>

namespace orrery::diagram {

/// Corners, ports and bends all lie on this grid. Lengths are in pixels, and y points down.
inline constexpr int kGrid = 10;
inline constexpr int kFarthest = 1'000'000;

constexpr int rounded_up(int length, int unit = kGrid) { return (length + unit - 1) / unit * unit; }
constexpr int snapped(int x) {
  x = std::clamp(x, -kFarthest, kFarthest);
  return (x + (x < 0 ? -kGrid : kGrid) / 2) / kGrid * kGrid;
}

struct Point {
  int x = 0;
  int y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  bool operator==(const Point&) const = default;
};

struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] int right() const { return x + width; }
  [[nodiscard]] int bottom() const { return y + height; }
  [[nodiscard]] Point corner() const { return {x, y}; }
  [[nodiscard]] Point centre() const { return {x + width / 2, y + height / 2}; }
  [[nodiscard]] bool contains(Point p) const {
    return p.x >= x && p.x <= right() && p.y >= y && p.y <= bottom();
  }
  [[nodiscard]] bool overlaps(const Box& other) const {
    return x < other.right() && other.x < right() && y < other.bottom() && other.y < bottom();
  }
  [[nodiscard]] Box moved(Point by) const { return {x + by.x, y + by.y, width, height}; }
  [[nodiscard]] Box grown(int margin) const {
    return {x - margin, y - margin, width + 2 * margin, height + 2 * margin};
  }
  /// The least box that holds both.
  [[nodiscard]] Box with(const Box& other) const {
    const Point low{std::min(x, other.x), std::min(y, other.y)};
    return {low.x, low.y, std::max(right(), other.right()) - low.x,
            std::max(bottom(), other.bottom()) - low.y};
  }
  bool operator==(const Box&) const = default;
};

/// Where a part is. Only a frame's size is the user's choice.
struct Place {
  Box box;
  bool is_flipped = false;  ///< Signals pass through it from right to left

  bool operator==(const Place&) const = default;
};

}  // namespace orrery::diagram
