#pragma once

#include "diagram/sheet.hpp"

namespace orrery::diagram {

/// Finds each wire of an arranged sheet a way round the parts, along the grid, with few bends and crossings.
void route(Sheet& sheet);

}  // namespace orrery::diagram
