#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>

/// Each target defines this. A finding is a crash, a sanitizer's report or an exception that escapes.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace orrery::fuzz {

inline std::string text_of(const std::uint8_t* data, std::size_t size) { return {data, data + size}; }

inline void require(bool holds, std::string_view rule, std::string_view evidence = {}) {
  if (holds) return;
  std::cerr << "broken rule: " << rule << '\n' << evidence << '\n';
  std::abort();
}

/// A folder that lasts as long as the process.
class Scratch {
 public:
  static const std::filesystem::path& folder() {
    static const Scratch scratch;
    return scratch.path_;
  }

  static std::filesystem::path write(std::string_view name, std::string_view bytes) {
    std::filesystem::path path = folder() / name;
    // Some file systems wait for the disk if a file is overwritten.
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

 private:
  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "orrery-fuzz-XXXXXX";
    require(mkdtemp(name.data()) != nullptr, "there is a folder for temporary files");
    path_ = name;
  }
  ~Scratch() { std::filesystem::remove_all(path_); }

  std::filesystem::path path_;
};

}  // namespace orrery::fuzz
