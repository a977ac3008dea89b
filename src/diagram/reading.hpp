#pragma once

#include "diagram/catalogue.hpp"
#include "diagram/sheet.hpp"

namespace orrery::diagram {

/// The parts and wires of a block or segment, with the positions that its comment gives.
Sheet read_sheet(const Catalogue& catalogue, const std::string& name);

}  // namespace orrery::diagram
