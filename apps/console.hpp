#pragma once

#include <string>

namespace orrery::cli {

/// `orrery console`
struct ConsoleCommand {
  std::string program;  ///< May be empty
  double speed = 0;
  std::string device = "cpu";
  bool allow_shell = false;

  /// Ends the process.
  [[noreturn]] void operator()() const;
};

}  // namespace orrery::cli
