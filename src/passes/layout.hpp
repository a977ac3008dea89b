#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Stores each matrix with its longer side contiguous and aligned, so that products and updates fill whole
/// vectors.
void choose_matrix_layouts(Model& model);

/// Gathers more than `most_apart` scalar states into one array, so that the stepper's code does not grow with
/// their number.
void pack_states(Model& model, std::size_t most_apart);

}  // namespace orrery::passes
