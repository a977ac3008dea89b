#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/model.hpp"

namespace orrery::analysis {

/// Warnings of what the continuous part of a model with states does anew at each evaluation, so that its
/// result depends on the steps: an equation that is iterated rather than solved, and a draw that drives a
/// state.
std::vector<std::pair<syntax::Location, std::string>> recursion_warnings(const model::Model& model);

}  // namespace orrery::analysis
