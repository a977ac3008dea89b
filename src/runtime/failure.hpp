#pragma once

#include <optional>
#include <string>

#include "integrators/arena.hpp"
#include "runtime/observer.hpp"

namespace orrery::runtime {

void warn_of_infinity(const model::Model& model, const model::Equation& culprit, Observer& observer);

/// The error for a lane that has failed, or nothing if it is sound. `number` counts the ensemble's member
/// from 1.
std::optional<syntax::Error> failure_of(const integrators::Arena& arena, std::size_t lane = 0,
                                        std::size_t number = 0);

}  // namespace orrery::runtime
