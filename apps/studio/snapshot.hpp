#pragma once

#include <cstdint>
#include <string>

#include "experiment.hpp"

namespace orrery::studio {

struct Postmark {
  std::uint64_t serial = 0;
  std::string run;
  std::string request;  ///< The latest that has begun
};

/// As the JSON that `Snapshot` in studio/src/server.ts describes.
std::string snapshot_of(const Experiment& experiment, const Postmark& postmark);

}  // namespace orrery::studio
