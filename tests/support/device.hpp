#pragma once

#include <cstdlib>
#include <string>

namespace orrery::testing {

/// PoCL, which runs on the processor, unless the environment names a GPU to try instead.
inline std::string test_device() {
  const char* chosen = std::getenv("ORRERY_TEST_DEVICE");  // NOLINT(concurrency-mt-unsafe)
  return chosen != nullptr ? chosen : "opencl:Portable Computing Language";
}

}  // namespace orrery::testing
