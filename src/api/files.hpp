#pragma once

#include <filesystem>
#include <string>

#include "io/table.hpp"
#include "orrery/options.hpp"
#include "syntax/program.hpp"

namespace orrery::api {

/// Throws if writing `output` would replace a file that the program names.
void check_spares_files(const std::filesystem::path& output, const syntax::Program& program);

/// Throws unless a TABLE statement reads `file`, and the columns can stand in for it.
io::Table table_for(const std::string& file, std::vector<Column> columns, const syntax::Program& program);

}  // namespace orrery::api
