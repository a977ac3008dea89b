#include "plot/panels.hpp"

#include <algorithm>
#include <functional>

namespace orrery::plot {
namespace {

constexpr double kFlattening = 20;  // A twentieth of a panel is less than a line of a terminal
constexpr std::size_t kMostPanels = 4;

/// The largest magnitude of each panel, falling.
std::vector<double> tops_of(std::vector<double> magnitudes) {
  std::ranges::sort(magnitudes, std::greater());
  for (double ratio = kFlattening;; ratio *= 2) {
    std::vector<double> tops;
    for (const double magnitude : magnitudes) {
      if (tops.empty() || (magnitude > 0 && magnitude * ratio < tops.back())) tops.push_back(magnitude);
    }
    if (tops.size() <= kMostPanels) return tops;
  }
}

}  // namespace

std::vector<std::size_t> panels_of(std::span<const double> magnitudes) {
  const std::vector<double> tops = tops_of({magnitudes.begin(), magnitudes.end()});
  std::vector<double> in_order;
  std::vector<std::size_t> panels;
  for (const double magnitude : magnitudes) {
    const double top =
        *std::ranges::lower_bound(tops.rbegin(), tops.rend(), magnitude > 0 ? magnitude : tops[0]);
    panels.push_back(std::ranges::find(in_order, top) - in_order.begin());
    if (panels.back() == in_order.size()) in_order.push_back(top);
  }
  return panels;
}

}  // namespace orrery::plot
