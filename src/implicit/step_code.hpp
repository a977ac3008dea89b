#pragma once

#include "implicit/solver_code.hpp"

namespace orrery::implicit {

inline constexpr int kImplicitStep = 0;

/// What ImplicitRule::step does, as IR that needs nothing of the host, for any kernel of one lane.
///
/// Call function `kImplicitStep` whenever the kernel stops with Status::NeedsImplicitStep. It leaves
/// Status::Running or Status::StepTooSmall. Its argument lists the kernel's buffers and then `buffers`, whose
/// contents need not be saved with the state of a run.
///
/// Every step is a Rosenbrock step, with a dense matrix unless the model is small. They have the simulator's
/// bits under a named rule with up to 40 states. Elsewhere the simulator uses CVODE.
SolverCode make_step_code(const integrators::Kernel& kernel);

}  // namespace orrery::implicit
