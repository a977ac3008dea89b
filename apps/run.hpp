#pragma once

#include <optional>
#include <string>

#include "exit_status.hpp"
#include "orrery/options.hpp"

namespace orrery::cli {

/// `orrery run`
struct RunCommand {
  std::string program;
  Options options;
  int go = 0;
  std::string variables_file;
  std::string plot_file;
  std::string report_file;
  std::optional<bool> draw;  ///< By default, only on a screen
  bool statistics = false;
  bool shows_ir = false;
  bool allow_shell = false;

  /// Ends the process.
  [[noreturn]] void operator()() const;
};

}  // namespace orrery::cli
