#pragma once

#include "analysis/frequency/signal_flow.hpp"
#include "analysis/linearisation.hpp"

namespace orrery::analysis {

/// What lies between a model's one input and its last output, about the present point. The model must be
/// `on_clocks`.
SignalFlow signal_flow_of(Linearisation& model, Loop loop);

}  // namespace orrery::analysis
