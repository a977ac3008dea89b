#pragma once

#include "passes/hybrid/switch.hpp"

namespace orrery::passes {

/// The variables of a switch that can slide. See Sliding.
struct Slide {
  Switch own;
  Expr duty;
  Expr step;  ///< In a pass of the iteration, the change of the duty that its surface asks for
  Expr is_of_second_order;
};

/// What `add_modes` has made, for a pass that follows it.
struct Switching {
  std::vector<Switch> switches;
  std::vector<Slide> slides;
  /// By rate: a bound on how the duties move it. One that is only their rounding is set to 0 after the
  /// iteration.
  std::map<int, Expr> pulls;
};

}  // namespace orrery::passes
