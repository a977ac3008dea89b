#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Splits each comparison whose surface has no normal into comparisons of its parts, so that it can slide.
/// The sign of a product follows from its factors', and a maximum exceeds a value if either operand does.
/// So `v^3 > 0` and `lim(v) > 0` become `v > 0`, and `a >= max(a, b)` becomes `a >= b`.
void factor_surfaces(Model& model);

}  // namespace orrery::passes
