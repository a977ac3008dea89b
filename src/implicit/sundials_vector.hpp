#pragma once

#include <nvector/nvector_serial.h>

#include <span>

namespace orrery::implicit {

inline std::span<double> elements(N_Vector vector) {
  return {NV_DATA_S(vector), static_cast<std::size_t>(NV_LENGTH_S(vector))};
}

/// A serial vector with vectorised arithmetic, which distributions' builds of SUNDIALS lack. Its weighted
/// norm is the maximum, so that a tolerance means the same under every rule. Its clones inherit both.
N_Vector make_sundials_vector(std::size_t size, SUNContext context);

}  // namespace orrery::implicit
