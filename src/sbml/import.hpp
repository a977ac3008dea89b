#pragma once

#include <filesystem>
#include <string>

#include "syntax/program.hpp"

/// Turns models in the Systems Biology Markup Language into programs.
namespace orrery::sbml {

/// Throws syntax::Error unless the file holds text.
syntax::Source read_file(const std::filesystem::path& file);

/// Whether a file's bytes are XML, as no program's are.
bool is_xml(std::string_view bytes);

/// The text of a program for the model. The files of its submodels pass through `filter`. Throws
/// syntax::Error.
std::string import_model(const syntax::Source& xml, const syntax::PathFilter& filter = {});

}  // namespace orrery::sbml
