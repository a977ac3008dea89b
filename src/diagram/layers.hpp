#pragma once

#include <vector>

#include "diagram/geometry.hpp"

/// Sugiyama's layered drawing of a directed graph, for boxes with ports on their sides.
namespace orrery::diagram {

struct Tile {
  Place place;
  bool may_flip = false;  ///< If it lies on a path of feedback
};

struct Link {
  int from = 0;
  int to = 0;
  int from_y = 0;  ///< Of the ports, from the tops of their tiles
  int to_y = 0;
  bool is_main = false;  ///< It should be straight, rather than the others
};

/// Positions tiles of given sizes, from the origin on, so that links run from left to right where they can.
/// Signals are followed from the earlier tiles first.
void lay_out(std::vector<Tile>& tiles, const std::vector<Link>& links);

}  // namespace orrery::diagram
