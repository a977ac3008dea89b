#include "plot/cloud.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace orrery::plot {
namespace {

std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  hash = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93U;
  return hash ^ (hash >> 32);
}

/// The bins along one axis. Their widths are powers of 2, so later ones nest round earlier ones. They narrow
/// towards 0, since the axis may yet be made logarithmic.
class Bins {
 public:
  /// Outliers do not count for the width, since the axis may yet leave them out.
  Bins(const std::vector<Dot>& dots, double Point::*coordinate, int resolution)
      : dropped_bits_(std::min(56 - resolution, 63)) {
    std::vector<double> sample;
    for (std::size_t i = 0; i < dots.size(); i += (dots.size() / 1024) | 1U)
      sample.push_back(dots[i].point.*coordinate);
    std::ranges::sort(sample);
    const std::size_t outliers = sample.size() / 100;
    const double bulk = sample[sample.size() - 1 - outliers] - sample[outliers];
    per_unit_ = std::ldexp(1.0, resolution - std::ilogb(std::clamp(bulk, 1e-280, 1e300)));
  }

  [[nodiscard]] std::uint64_t hash(std::uint64_t seed, double value) const {
    return mixed(mixed(seed, std::bit_cast<std::uint64_t>(std::floor(value * per_unit_))),
                 std::bit_cast<std::uint64_t>(value) >> dropped_bits_);
  }

 private:
  int dropped_bits_;
  double per_unit_ = 0;
};

}  // namespace

void Cloud::shrink_to(std::size_t count) {
  for (merge_in_bins(); dots_.size() > count; merge_in_bins())
    --resolution_[resolution_[0] > resolution_[1] ? 0 : 1];
}

/// By open addressing, with a bin's hash for its name.
void Cloud::merge_in_bins() {
  const Bins across(dots_, &Point::x, resolution_[0]);
  const Bins up(dots_, &Point::y, resolution_[1]);
  std::vector<std::uint32_t> table(std::bit_ceil(2 * dots_.size()));  // Places among the names, from 1
  std::vector<std::uint64_t> names;
  for (const Dot dot : dots_) {
    const std::uint64_t name = up.hash(across.hash(1, dot.point.x), dot.point.y);
    std::size_t slot = name & (table.size() - 1);
    while (table[slot] != 0 && names[table[slot] - 1] != name) slot = (slot + 1) & (table.size() - 1);
    if (table[slot] != 0) {
      dots_[table[slot] - 1].count += dot.count;
      continue;
    }
    dots_[names.size()] = dot;
    names.push_back(name);
    table[slot] = static_cast<std::uint32_t>(names.size());
  }
  dots_.resize(names.size());
}

}  // namespace orrery::plot
