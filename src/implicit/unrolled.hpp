#pragma once

#include <optional>

#include "engines/tiered_code.hpp"
#include "implicit/solver_code.hpp"

namespace orrery::implicit {

/// Rosenbrock steps of a small model as straight code, for any number of lanes. It is apart from the kernel,
/// so that a model that never turns stiff does not wait for it. Threads may share it.
class UnrolledRosenbrock {
 public:
  /// It depends on the model alone, so that a replica takes the steps of a single run.
  static bool suits(const integrators::Kernel& kernel);
  /// Replicas of a larger model take their steps by loops over tables, if it is sparse.
  static bool suits_tables(const integrators::Kernel& kernel);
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
