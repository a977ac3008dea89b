#pragma once

#include "ir/arithmetic.hpp"
#include "model/counting.hpp"

namespace orrery::script {

/// A `for` loop in progress.
struct Loop {
  double first = 0;
  double last = 0;
  double step = 1;
  double pass = 0;
  double last_pass = -1;
  double value = 0;  ///< What the variable was given; the body may have changed it since

  [[nodiscard]] bool is_active() const { return pass <= last_pass; }
  void stop() { last_pass = -1; }
};

// Statements evaluate these formulas, and hot loops emit them.
using model::last_pass_of;
using model::value_in_pass;

}  // namespace orrery::script
