#pragma once

#include <limits>

namespace orrery::study {

struct Unknown {
  double start = 0;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

}  // namespace orrery::study
