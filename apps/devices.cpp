#include "devices.hpp"

#include <fmt/core.h>

#include "orrery/devices.hpp"
#include "orrery/results.hpp"

namespace orrery::cli {

void list_devices() {
  std::string text = "cpu       the processor, without OpenCL; the default\n";
  const std::vector<Device> all = devices();
  for (const Device& device : all) {
    text +=
        fmt::format("{:9} {} ({}, {:.1f} GiB, {}){}{}\n", device.choice, device.name,
                    device.is_gpu ? "GPU" : "not a GPU", static_cast<double>(device.memory) / (1 << 30),
                    device.platform, device.obstacle.empty() ? "" : ": unusable, as it ", device.obstacle);
  }
  write_file("/dev/stdout", text);
  if (all.empty()) fmt::print(stderr, "note: OpenCL has no devices here; install your GPU's OpenCL driver\n");
}

}  // namespace orrery::cli
