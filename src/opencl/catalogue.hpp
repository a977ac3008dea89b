#pragma once

#include <CL/cl.h>

#include <span>
#include <string>
#include <vector>

namespace orrery::opencl {

/// What a driver says of a device.
struct Description {
  cl_device_id id = nullptr;
  std::size_t number = 0;  ///< Its place in the catalogue
  std::string name;
  std::string platform;
  bool is_gpu = false;
  bool shares_host_memory = false;
  std::size_t compute_units = 1;
  std::size_t memory = 0;  ///< In bytes, as is the next
  std::size_t largest_buffer = 0;
  std::string obstacle;  ///< Why it cannot be used, such as "has no double precision"; or empty

  /// The choice that names it alone.
  [[nodiscard]] std::string choice() const { return "opencl:" + std::to_string(number); }
};

/// The devices of all drivers. There are none without OpenCL.
std::vector<Description> catalogue();

/// The devices that `choice` names, of which there is at least one.
///
/// "opencl" names the best kind there is: GPUs with memory of their own, other GPUs, or the rest. After a
/// colon comes a list of numbers, or of parts of the names of devices or platforms.
std::vector<Description> choose(std::string_view choice, std::span<const Description> devices);

}  // namespace orrery::opencl
