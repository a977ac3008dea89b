#include "exchange/fmu.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <vector>

#include "exchange/fmu_text.hpp"
#include "exchange/temporary_folder.hpp"
#include "io/atomic_file.hpp"
#include "io/process.hpp"

namespace orrery::exchange {
namespace {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

void write_file(const fs::path& path, const std::string& bytes) {
  std::error_code shown_by_writing;
  fs::create_directories(path.parent_path(), shown_by_writing);
  io::write_file(path, bytes);
}

/// CXX is the path of a program, or else words, which may be in double quotes.
std::vector<std::string> compiler() {
  const char* given = std::getenv("CXX");  // NOLINT(concurrency-mt-unsafe): nothing sets the environment
  if (std::error_code ignored; given != nullptr && fs::is_regular_file(given, ignored)) return {given};
  std::vector<std::string> words;
  std::istringstream text(given != nullptr ? given : "");
  for (std::string word; text >> std::quoted(word);) words.push_back(word);
  if (words.empty()) words.emplace_back("c++");
  return words;
}

/// The name of a library's folder: FMI 2.0's for x86, and otherwise FMI 3.0's platform tuple, as 2.0.5 asks.
/// It goes by the library itself, since CXX may be a cross compiler.
std::string platform_of(const std::string& library) {
  Elf32_Ehdr header{};  // The machine is in the same place in a 64-bit header
  if (library.size() >= sizeof header && library.starts_with(ELFMAG))
    std::memcpy(&header, library.data(), sizeof header);
  switch (header.e_machine) {
    case EM_X86_64: return "linux64";
    case EM_386: return "linux32";
    case EM_AARCH64: return "aarch64-linux";
    case EM_ARM: return "aarch32-linux";
    default:
      throw syntax::Error({}, "the compiler made no library for Linux on x86 or Arm",
                          "for another system, build the source in a unit's `documentation` folder");
  }
}

}  // namespace

std::string to_fmu(const syntax::Block& block, frontend::Workspace& workspace, const std::string& origin) {
  const FmuText text = to_fmu_text(block, workspace, origin);
  const TemporaryFolder folder;
  const fs::path unit = folder.path / "unit";
  const fs::path source = unit / "documentation" / (text.identifier + ".cpp");
  write_file(unit / "modelDescription.xml", text.description);
  write_file(source, text.source);

  const fs::path library = folder.path / (text.identifier + ".so");
  std::vector<std::string> command = compiler();
  command.insert(command.end(), {"-std=c++17", "-O2", "-ffp-contract=off", "-fno-math-errno", "-w", "-shared",
                                 "-fPIC", "-fvisibility=hidden", "-static-libstdc++", "-static-libgcc",
                                 "-Wl,--exclude-libs,ALL,--gc-sections", "-s", source, "-o", library});
  io::filter_through(command, "", "g++");
  const std::string binary = read_file(library);
  write_file(unit / "binaries" / platform_of(binary) / library.filename(), binary);

  io::filter_through({"env", "-C", unit, "zip", "-qrDX", "../unit.fmu", "."}, "", "zip");
  return read_file(folder.path / "unit.fmu");
}

}  // namespace orrery::exchange
