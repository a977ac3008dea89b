#include "ensemble/device/assignment.hpp"

#include "ranks/ranks.hpp"

namespace orrery::ensemble {

Assignment Assignment::of(const engines::Settings& settings) {
  const std::vector<opencl::Description> chosen = opencl::choose(settings.device, opencl::catalogue());
  const auto device_of = [&](std::size_t rank) -> const opencl::Description& {
    return chosen[rank % chosen.size()];
  };
  const opencl::Description& own = device_of(settings.ranks->local_rank());
  std::size_t sharers = 0;
  for (std::size_t rank = 0; rank < settings.ranks->neighbours(); ++rank)
    sharers += device_of(rank).id == own.id ? 1 : 0;
  return {opencl::Device::open(own), sharers};
}

}  // namespace orrery::ensemble
