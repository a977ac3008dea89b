// `orrery studio` checks its command line, and then becomes this program: orrery-studio [FILE [DEVICE
// [PORT]]].

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "server.hpp"

namespace orrery::studio {
namespace {

namespace fs = std::filesystem;

/// The present folder, unless `file` is another or lies outside it.
fs::path working_folder(const fs::path& file) {
  if (fs::is_directory(file)) return file;
  if (file.empty() || Folder().admits(file)) return ".";
  const fs::path parent = fs::absolute(file).parent_path();
  if (!fs::is_directory(parent)) throw std::runtime_error("there is no folder '" + parent.string() + "'");
  return parent;
}

[[noreturn]] void start(const fs::path& file, const std::string& device, std::optional<int> port) {
  const fs::path root = fs::canonical(working_folder(file));
  std::string name;
  if (!file.empty() && !fs::is_directory(file))
    name = (fs::canonical(fs::absolute(file).parent_path()) / file.filename()).lexically_relative(root);
  fs::current_path(root);
  Folder folder;
  if (!name.empty()) std::ignore = folder.admitted(name);
  serve(folder, name, device, port);
}

}  // namespace
}  // namespace orrery::studio

int main(int argc, char** argv) {
  // A closed connection, or a limit on a file's size, is an error to report.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  try {
    orrery::studio::start(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : "cpu",
                          argc > 3 ? std::optional(std::stoi(argv[3])) : std::nullopt);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    std::_Exit(1);
  }
}
