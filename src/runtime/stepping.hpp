#pragma once

#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// A run like `whole`, with its rule and its steps, that lasts `span` instead. Throws if that would change
/// what the model does.
Schedule portion_of(Schedule whole, double span, const model::Model& model, const Traits& traits);

}  // namespace orrery::runtime
