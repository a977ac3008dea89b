#pragma once

#include <functional>

#include "analysis/balance.hpp"

namespace orrery::analysis {

/// Follows the roots of f(x) = s (x - start) as s falls from very large towards 0, with the inputs fixed.
/// That curve stays within any convex region that the motion cannot leave, and almost surely leads to a
/// steady state, stable or not (Chow, Mallet-Paret and Yorke, 1978).
///
/// It offers a point to `is_done` each time that s has fallen well below the last, and stops if that is true.
void follow_homotopy(Balance& balance, const std::function<bool(const Vector& point)>& is_done);

}  // namespace orrery::analysis
