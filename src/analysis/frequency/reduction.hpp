#pragma once

#include <functional>
#include <optional>

#include "analysis/frequency/signal_flow.hpp"

namespace orrery::analysis {

/// A sampled system with few states in place of a large plant, whose response it keeps to about six digits up
/// to `fastest_rate`. Nothing if `most_states` do not suffice. It calls `poll` between its steps.
std::optional<SignalFlow> with_reduced_plant(const SignalFlow& system, double fastest_rate,
                                             Eigen::Index most_states, const std::function<void()>& poll);

}  // namespace orrery::analysis
