#pragma once

#include <span>

#include "passes/hybrid/switch.hpp"

namespace orrery::passes {

/// A step may carry an argument past the edge of its function's domain: by its error, as when a tank runs
/// dry, or because it holds a mode past its surface. This puts such an argument on the edge. The result is
/// undefined only once a step ends further out than the tolerance allows.
void guard_domains(Model& model, std::span<const Switch> switches);

}  // namespace orrery::passes
