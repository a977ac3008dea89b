#pragma once

#include <algorithm>
#include <cmath>

namespace orrery::integrators {

/// How far outside a run a listed time may lie, and still count as its start or end. A difference of two
/// dates has the rounding of days since 1970, which is far more than its own.
template <class Number>
Number list_margin(const Number& edge, const Number& span) {
  using std::abs, std::min;
  return 1e-9 * min(abs(edge), span);
}

}  // namespace orrery::integrators
