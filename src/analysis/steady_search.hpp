#pragma once

#include "analysis/balance.hpp"

namespace orrery::analysis {

void require_no_rings(const Subject& subject);
void require_states(const Linearisation& model);
/// Throws unless each input is a parameter. `verb` is what the statement does to it.
void require_parameters(const Linearisation& model, std::string_view verb);

struct Rest {
  Vector point;
  bool is_root = true;  ///< Otherwise a switch holds the states there, as dry friction does
};

/// A steady state with as many outputs as inputs, or else with the inputs as they are. Throws a Breakdown
/// that says why there is none.
Rest find_rest(Balance& balance);

}  // namespace orrery::analysis
