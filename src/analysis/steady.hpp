#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/subject.hpp"

namespace orrery::analysis {

struct SteadyState {
  /// The inputs, and then the states that the script can name.
  std::vector<std::pair<std::string, double>> values;
  std::size_t totals = 0;
  std::vector<double> states;
  std::optional<bool> is_stable;  ///< If its modes are known, and decide that
};

/// Moves the subject's states, and its inputs, to where its rates and outputs are 0. If there is no such
/// point to be found, it throws a Breakdown that says why, and changes nothing.
SteadyState make_steady(const Subject& subject);

}  // namespace orrery::analysis
