#pragma once

#include <optional>

#include "frontend/flattening/component.hpp"
#include "passes/slices.hpp"

namespace orrery::exchange {

/// The equations that a block needs to run by itself, with no simulator to keep its time and its clocks.
struct Routines {
  /// Times within this share of a step are the same instant.
  static constexpr double kSlack = 1e-6;

  /// Throws if the block cannot do without the simulator.
  Routines(const syntax::Block& block, frontend::Workspace& workspace);
  Routines(const Routines&) = delete;
  Routines& operator=(const Routines&) = delete;

  frontend::Component component;
  passes::Slice instant;     ///< A whole run
  passes::Slice continuous;  ///< The outputs and derivatives again; empty for a plain component
  std::optional<int> next_tick;
  std::optional<int> sections_run;  ///< The instant is repeated until this is 0
  std::vector<char> is_used;        ///< By variable
};

}  // namespace orrery::exchange
