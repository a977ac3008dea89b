#pragma once

#include <filesystem>
#include <string>

#include "orrery/error.hpp"
#include "orrery/options.hpp"

namespace orrery {

/// The text of a program for the model in an SBML file: the same that `Session::load` would run. Files that
/// hold its submodels are read if `Callbacks::may_open` allows. Faults throw Error.
std::string import_sbml(const std::filesystem::path& file, const Callbacks& callbacks = {});

}  // namespace orrery
