#pragma once

#include <string>
#include <vector>

#include "frontend/vocabulary.hpp"
#include "frontend/workspace.hpp"

namespace orrery::frontend {

/// One block on its own, with numbers for inputs.
struct Component {
  Model model;
  std::vector<int> inputs;
  std::vector<int> outputs;

  /// Without an Integral or a section, its equations simply run once for each step. They then take delta_t
  /// from Signals::stride, and their first run from Signals::first.
  [[nodiscard]] bool is_plain() const {
    return model.states.empty() && model.clocks.empty() && model.conditions.empty();
  }
};

Component make_component(const syntax::Block& block, Workspace& workspace);

/// The signals of each algebraic loop, as `Block.signal`. A loop that cannot be solved is the last one found.
std::vector<std::vector<std::string>> algebraic_loops(const syntax::Block& block, Workspace& workspace);

}  // namespace orrery::frontend
