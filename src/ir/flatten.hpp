#pragma once

#include <optional>

#include "ir/expr.hpp"

namespace orrery::ir {

/// An assignment over matrices that all lie row by row, as one over their elements. It can then share a loop
/// with its neighbours, and take part in a wave. Nothing if it is not of that kind, or too small to gain.
std::optional<Assignment> flattened(const Assignment& assignment);

}  // namespace orrery::ir
