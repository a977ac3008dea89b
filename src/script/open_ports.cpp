#include "script/open_ports.hpp"

#include <fmt/core.h>

#include "frontend/open_ports.hpp"

namespace orrery::script {

void warn_of_open_ports(std::span<const syntax::Statement> statements, Host& host) {
  const std::vector<syntax::Location> ports = frontend::open_ports_in(statements);
  if (ports.size() == 1) host.warn(ports[0], "this port is open, and reads as 0");
  if (ports.size() > 1)
    host.warn(ports[0], fmt::format("this port and {} more are open, and read as 0", ports.size() - 1));
}

}  // namespace orrery::script
