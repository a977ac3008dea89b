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

  /// Without an Integral or a section, its equations simply run once for each step.
  [[nodiscard]] bool is_plain() const {
    return model.states.empty() && model.clocks.empty() && model.conditions.empty();
  }
};

/// As the simulator translates a call of the block. Its outputs are kept between calls of a kernel.
Component make_component(const syntax::Block& block, Workspace& workspace);
/// For a block that is plain. It takes delta_t from Signals::stride, and its first run from Signals::first.
Component make_plain_component(const syntax::Block& block, Workspace& workspace);

/// The signals of each algebraic loop, as `Block.signal`. A loop that cannot be solved is the last one found.
std::vector<std::vector<std::string>> algebraic_loops(const syntax::Block& block, Workspace& workspace);

}  // namespace orrery::frontend
