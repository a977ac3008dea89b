#include "analysis/contours.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <optional>

namespace orrery::analysis {
namespace {

class MarchingSquares {
 public:
  MarchingSquares(const std::function<double(Place)>& function, int cells)
      : function_(function), side_(cells + 1) {
    for (int node = 0; node < side_ * side_; ++node) values_.push_back(function(place_of(node)));
    for (int node = 0; node + side_ < side_ * side_; ++node) {
      if (node % side_ < cells) join_in_cell(node);
    }
  }

  /// Open curves are started at an end, and the closed ones that are left anywhere.
  std::vector<Curve> curves() {
    std::vector<Curve> found;
    for (const bool at_ends : {true, false}) {
      for (auto& [edge, crossing] : crossings_) {
        if (crossing && (at_ends ? crossing->neighbours.size() == 1 : !crossing->neighbours.empty()))
          found.push_back(walk(*crossing));
      }
    }
    return found;
  }

 private:
  struct Crossing {
    Place place;
    std::vector<Crossing*> neighbours;
  };

  [[nodiscard]] Place place_of(int node) const {
    const std::div_t split = std::div(node, side_);
    return {split.rem / (side_ - 1.0), split.quot / (side_ - 1.0)};
  }

  [[nodiscard]] std::optional<Crossing> bisect(int from, int to) const {
    constexpr int kHalvings = 10;
    std::array ends = {place_of(from), place_of(to)};
    std::array values = {values_[from], values_[to]};
    const double rise = std::abs(values[0] - values[1]);
    if (!std::isfinite(rise) || (values[0] > 0) == (values[1] > 0)) return std::nullopt;
    for (int i = 0; i < kHalvings; ++i) {
      const Place middle = {std::midpoint(ends[0][0], ends[1][0]), std::midpoint(ends[0][1], ends[1][1])};
      const double value = function_(middle);
      const int side = (value > 0) == (values[0] > 0) ? 0 : 1;
      ends[side] = middle;
      values[side] = value;
    }
    if (!(std::abs(values[0] - values[1]) <= 4 * rise)) return std::nullopt;
    const double share = values[0] / (values[0] - values[1]);
    return Crossing{{std::lerp(ends[0][0], ends[1][0], share), std::lerp(ends[0][1], ends[1][1], share)}, {}};
  }

  void join_in_cell(int corner) {
    const std::array nodes = {corner, corner + 1, corner + side_ + 1, corner + side_};
    std::vector<Crossing*> around;
    for (int i = 0; i < 4; ++i) {
      const std::pair<int, int> edge = std::minmax(nodes[i], nodes[(i + 1) % 4]);
      if ((values_[edge.first] > 0) == (values_[edge.second] > 0)) continue;
      const auto [entry, is_new] = crossings_.try_emplace(edge);
      if (is_new) entry->second = bisect(edge.first, edge.second);
      if (entry->second) around.push_back(&*entry->second);
    }
    // Two curves that meet in a cell are taken to cross, as the factors of a product do.
    const std::size_t half = around.size() / 2;
    for (std::size_t i = 0; i < half && around.size() % 2 == 0; ++i) {
      around[i]->neighbours.push_back(around[i + half]);
      around[i + half]->neighbours.push_back(around[i]);
    }
  }

  static Curve walk(Crossing& start) {
    Curve curve = {start.place};
    for (Crossing* at = &start; !at->neighbours.empty();) {
      Crossing* next = at->neighbours.back();
      at->neighbours.pop_back();
      std::erase(next->neighbours, at);
      curve.push_back(next->place);
      at = next;
    }
    return curve;
  }

  const std::function<double(Place)>& function_;
  int side_;
  std::vector<double> values_;
  std::map<std::pair<int, int>, std::optional<Crossing>> crossings_;  ///< By the nodes of an edge
};

}  // namespace

std::vector<Curve> zero_contours(const std::function<double(Place)>& function, int cells) {
  return MarchingSquares(function, cells).curves();
}

}  // namespace orrery::analysis
