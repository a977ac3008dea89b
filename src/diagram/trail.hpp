#pragma once

#include "diagram/catalogue.hpp"

namespace orrery::diagram {

/// A sheet, and the id of the part that calls it in the sheet before.
struct Crumb {
  std::string sheet;
  std::string part;

  bool operator==(const Crumb&) const = default;
};
/// The way from a segment to one instance of a block.
using Trail = std::vector<Crumb>;

/// That way if the program still has it, or else a shortest to the same block. For a block that nothing
/// calls, it is that block alone.
Trail checked(const Trail& wanted, const Catalogue& catalogue);

}  // namespace orrery::diagram
