#pragma once

#include <span>

#include "script/host.hpp"
#include "syntax/segment.hpp"

namespace orrery::script {

/// Gives one warning, if there is any `?` among the statements.
void warn_of_open_ports(std::span<const syntax::Statement> statements, Host& host);

}  // namespace orrery::script
