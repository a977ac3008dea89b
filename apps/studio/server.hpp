#pragma once

#include <string>

#include "folder.hpp"

namespace orrery::studio {

/// Prints the page's address, and serves it until the process ends. `file` is opened first, unless it is
/// empty, and `device` is chosen first. Without a `port` it takes its usual one or, if that is in use, any; 0
/// is any. Throws if it cannot listen.
[[noreturn]] void serve(Folder& folder, const std::string& file, const std::string& device,
                        std::optional<int> port);

}  // namespace orrery::studio
