#pragma once

#include "diagram/sheet.hpp"

/// Positions are kept in comments such as `-- layout: e 80 40, k 200 120 flipped, frame:1 160 0 240 100`.
namespace orrery::diagram {

/// Finds those lines, and places the parts that they name. A line of any other form is an ordinary comment.
void read_places(Sheet& sheet);

/// The lines for all parts, without indentation or line ends.
std::vector<std::string> layout_comment(const Sheet& sheet);

}  // namespace orrery::diagram
