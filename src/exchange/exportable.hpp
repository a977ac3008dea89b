#pragma once

#include <string>
#include <vector>

#include "frontend/flattening/component.hpp"

namespace orrery::exchange {

/// An input or an output of a block, or a variable of the script that it reads.
struct Port {
  std::string name;  ///< As in the program
  int variable = 0;
  std::size_t size = 0;        ///< 0 for a scalar
  std::vector<double> values;  ///< A parameter's, in the script
};

/// Throws if the block cannot do without the simulator.
void check_exportable(const syntax::Block& block, const model::Model& model, const model::Store& store);

/// For a variable that the script names.
Port parameter_of(int variable, const model::Model& model, const model::Store& store);

}  // namespace orrery::exchange
