#pragma once

#include "analysis/subject.hpp"

namespace orrery::analysis {

/// The same model, in which `OUT`, `SAMPLE` and `step` sections run on clocks, as `every` sections do, and a
/// `delay` is a sampler before a transport delay. Without d/dt, the last clock is that of the whole segment.
Subject on_clocks(Subject subject);

}  // namespace orrery::analysis
