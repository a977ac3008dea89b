#pragma once

#include <string>

#include "sbml/system.hpp"

namespace orrery::sbml {

/// The text of a program that runs the system and plots it. `file` names where the model came from.
std::string write_program(const Description& model, const System& system, std::string_view file);

}  // namespace orrery::sbml
