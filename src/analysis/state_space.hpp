#pragma once

#include <array>

#include "analysis/subject.hpp"

namespace orrery::analysis {

/// x' = A x + B u and y = C x + D u, for small changes about the present point. Without d/dt, x' is the next
/// x.
struct StateSpace {
  struct Entry {
    std::size_t row = 0;
    std::size_t column = 0;
    double value = 0;
  };
  struct Matrix {
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::vector<Entry> entries;  ///< Those that are not 0
  };

  std::array<Matrix, 4> matrices;  ///< A, B, C and D
  std::vector<std::string> states;
  bool is_discrete = false;
  bool omits_sections = false;              ///< Sampled ones, whose values it holds
  std::vector<syntax::Location> saturated;  ///< Limiters that have opened a loop
};

StateSpace linearize(const Subject& subject);

}  // namespace orrery::analysis
