#pragma once

#include <memory>

#include "integrators/instant.hpp"

namespace orrery::integrators {

/// Moves a run from one instant to the next.
class Stepper {
 public:
  virtual ~Stepper() = default;
  /// Emits the body of the kernel's main loop. It may take several steps, and counts all but one off
  /// `budget`.
  virtual void iterate(const ir::Local& budget) = 0;
};

std::unique_ptr<Stepper> make_fixed_stepper(Emitter& emitter, Instant& instant);
std::unique_ptr<Stepper> make_adaptive_stepper(Emitter& emitter, Instant& instant);

/// Declares Controls::origin, and the rest of a step's description if it is `dense`.
void declare_step(Emitter& emitter, bool dense);

}  // namespace orrery::integrators
