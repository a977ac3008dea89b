#pragma once

#include "folder.hpp"
#include "orrery/session.hpp"
#include "record.hpp"

namespace orrery::studio {

using Sources = std::map<std::string, Source>;

/// Reads the record's program into a session that keeps to the folder. Notes in `included` what it includes,
/// even if it throws. Unless the options say what it may open, it writes no files.
Session read_program(const Record& record, const Folder& folder, Options options, Sources& included);

/// Whether the record's program would include just these texts again.
bool would_include(const Record& record, const Folder& folder, const Sources& included);

}  // namespace orrery::studio
