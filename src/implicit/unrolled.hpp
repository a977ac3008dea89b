#pragma once

#include <optional>

#include "engines/tiered_code.hpp"
#include "implicit/solver_code.hpp"

namespace orrery::implicit {

/// Rosenbrock steps as generated code, for any number of lanes: straight code for a small model, and loops
/// over tables for replicas of a large sparse one. It is apart from the kernel, so that a model that never
/// turns stiff does not wait for it. Threads may share it.
class UnrolledRosenbrock {
 public:
  /// Whether the model is small enough for straight code.
  static bool suits(const integrators::Kernel& kernel);
  /// Whether replicas can take their steps in lanes, by either kind of code.
  static bool suits_lanes(const integrators::Kernel& kernel);
  /// Adds the function that `step` runs to `code`, and returns its number.
  static int emit(SolverCode& code);

  /// The arguments must outlive it.
  UnrolledRosenbrock(const integrators::Kernel& kernel, const engines::Settings& settings,
                     engines::Totals& totals);

  /// Serves the lanes that ask for an implicit step, unless they slide or the step is too short for t. It may
  /// take several steps. It makes the thread's `buffers` on first use. `calls_left` is a guess, for the
  /// choice of engine.
  void step(const integrators::Arena& arena, std::optional<SolverBuffers>& buffers, double calls_left);

 private:
  SolverCode code_;
  int function_;
  engines::TieredCode tiers_;
};

}  // namespace orrery::implicit
