#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace orrery {

/// An OpenCL device, on which replicas can run in place of the processor.
struct Device {
  std::string choice;  ///< For `Options::device`, such as "opencl:0"
  std::string name;
  std::string platform;  ///< Its driver
  bool is_gpu = false;
  std::size_t memory = 0;  ///< In bytes
  std::string obstacle;    ///< Why it cannot be used, such as "has no double precision"; or empty
};

/// Those of this machine. There are none if OpenCL or its drivers are not installed.
std::vector<Device> devices();

}  // namespace orrery
