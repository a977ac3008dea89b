#include "ir/allowance.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace orrery::ir {
namespace {

namespace fs = std::filesystem;

/// The least number in the files of that name, from the top of a hierarchy down to `group`.
double least_along(fs::path folder, const fs::path& group, const char* name) {
  double least = HUGE_VAL;
  for (const fs::path& part : group) {
    folder /= part.relative_path();
    if (double bytes = 0; std::ifstream(folder / name) >> bytes) least = std::min(least, bytes);
  }
  return least;
}

double control_group_allowance(const fs::path& root) {
  const fs::path top = root / "sys/fs/cgroup";
  double least = HUGE_VAL;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (controllers.empty()) least = std::min(least, least_along(top, group, "memory.max"));
    if (controllers == "memory")
      least = std::min(least, least_along(top / "memory", group, "memory.limit_in_bytes"));
  }
  return least;
}

}  // namespace

double memory_allowance(const fs::path& root) {
  double least = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA, RLIMIT_RSS}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    least = std::min(least, static_cast<double>(limit.rlim_cur));
  }
  return std::min(least, control_group_allowance(root));
}

}  // namespace orrery::ir
