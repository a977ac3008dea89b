#include "ir/allowance.hpp"

#include "../support/folder.hpp"

namespace orrery::ir {
namespace {

double allowance_with(const std::vector<std::pair<std::string, std::string>>& files) {
  const testing::Folder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    root.write(name, text);
  }
  return memory_allowance(root.path());
}

TEST(Allowance, IsThatOfAContainer) {
  EXPECT_EQ(allowance_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/memory.max", "2000000\n"}}), 2e6);
}

TEST(Allowance, IsTheLeastOfTheGroupsAbove) {
  EXPECT_EQ(allowance_with({{"proc/self/cgroup", "0::/job/step/task\n"},
                            {"sys/fs/cgroup/job/memory.max", "3000000\n"},
                            {"sys/fs/cgroup/job/step/memory.max", "4000000\n"},
                            {"sys/fs/cgroup/job/step/task/memory.max", "max\n"}}),
            3e6);
}

TEST(Allowance, KnowsTheFirstVersionOfControlGroups) {
  EXPECT_EQ(allowance_with({{"proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job\n"},
                            {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000000\n"}}),
            5e6);
}

}  // namespace
}  // namespace orrery::ir
