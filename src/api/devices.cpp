#include "orrery/devices.hpp"

#include "opencl/catalogue.hpp"

namespace orrery {

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const opencl::Description& device : opencl::catalogue())
    all.push_back(
        {device.choice(), device.name, device.platform, device.is_gpu, device.memory, device.obstacle});
  return all;
}

}  // namespace orrery
