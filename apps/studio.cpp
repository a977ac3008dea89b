#include "studio.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "exit_status.hpp"

namespace orrery::cli {

void StudioCommand::operator()() const {
  const std::filesystem::path program =
      std::filesystem::canonical("/proc/self/exe").replace_filename("orrery-studio");
  const std::string number = std::to_string(port.value_or(0));
  execl(program.c_str(), program.c_str(), file.c_str(), device.c_str(), port ? number.c_str() : nullptr,
        nullptr);
  std::perror(("error: cannot start " + program.string()).c_str());
  std::_Exit(static_cast<int>(ExitStatus::Fault));
}

}  // namespace orrery::cli
