#pragma once

#include <string>

namespace orrery::cli {

/// `orrery import`
struct ImportCommand {
  std::string model;
  std::string file;  ///< Empty for standard output

  void operator()() const;
};

}  // namespace orrery::cli
