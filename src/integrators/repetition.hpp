#pragma once

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// Runs a slice of the model's own equations, and repeats those that are in a model::Loop.
void run_with_loops(Emitter& emitter, const passes::Slice& slice);

/// Runs `body` for as long as it returns true. `is_shared` says that all lanes agree on that.
void repeat(const Emitter& emitter, bool is_shared, const std::function<Value()>& body);

}  // namespace orrery::integrators
