#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "syntax/source.hpp"

namespace orrery::exchange {

/// It is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code ignored;
    std::string name = std::filesystem::temp_directory_path(ignored) / "orrery-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw syntax::Error({}, "cannot make a temporary folder", "check TMPDIR");
    path = std::filesystem::absolute(name, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

}  // namespace orrery::exchange
