#pragma once

#include "diagram/sheet.hpp"

namespace orrery::diagram {

/// Gives each part its size, and a position if it has none. Frames grow to hold their parts.
void arrange(Sheet& sheet);

/// Of the parts, their captions and any routes.
Box bounds_of(const Sheet& sheet);

}  // namespace orrery::diagram
