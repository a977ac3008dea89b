#pragma once

#include "engines/settings.hpp"
#include "opencl/device.hpp"

namespace orrery::ensemble {

/// A rank's device. The ranks of one machine take the devices that were chosen in turn.
struct Assignment {
  /// Throws if the settings name no device that can be used.
  static Assignment of(const engines::Settings& settings);

  opencl::Device& device;
  std::size_t sharers = 1;  ///< The ranks that have it
};

}  // namespace orrery::ensemble
