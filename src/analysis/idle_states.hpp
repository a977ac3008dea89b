#pragma once

#include "analysis/state_form.hpp"

namespace orrery::analysis {

/// Which of these elements feed nothing: no rate and no assignment to a state reads them, at any remove.
std::vector<char> find_idle(const model::Model& model, const std::vector<Element>& elements);

}  // namespace orrery::analysis
