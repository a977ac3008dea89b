#pragma once

#include <optional>

#include "model/model.hpp"
#include "simulator/simulator.hpp"

/// What a model does to the script's variable in a slot.
namespace orrery::simulator {

/// Whether it is a state, or the target of an equation.
bool assigns(const model::Model& model, int slot);

/// Nothing for a parameter, a state, or what is worked out from its own earlier value.
std::optional<Replacement> find_replacement(const model::Model& model, int slot);

}  // namespace orrery::simulator
