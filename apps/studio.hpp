#pragma once

#include <optional>
#include <string>

namespace orrery::cli {

/// `orrery studio`
struct StudioCommand {
  std::string file;  ///< May be empty
  std::string device = "cpu";
  std::optional<int> port;

  /// Replaces the process by the studio's.
  [[noreturn]] void operator()() const;
};

}  // namespace orrery::cli
