#pragma once

#include <optional>
#include <vector>

#include "engines/tiered_code.hpp"
#include "integrators/arena.hpp"

namespace orrery::implicit {

/// Under `auto`, this many Rosenbrock steps pass between looks at whether the model is still stiff.
inline constexpr int kStepsBetweenReviews = 15;

/// Rosenbrock steps of a small model as generated code, with the Jacobian and its factors in registers. It is
/// apart from the kernel, so that a model that never turns stiff does not wait for it. Threads may share it.
class UnrolledRosenbrock {
 public:
  /// One thread's memory for tangents.
  struct Room {
    std::vector<ir::Memory> arrays;
    std::vector<double*> buffers;
  };

  /// It depends on the model alone, so that a replica takes the steps of a single run.
  static bool suits(const integrators::Kernel& kernel);

  /// The arguments must outlive it.
  UnrolledRosenbrock(const integrators::Kernel& kernel, const engines::Settings& settings,
                     engines::Totals& totals);

  /// Serves the lanes that ask for an implicit step, unless they slide or the step is too short for t. It may
  /// take several steps. `calls_left` is a guess, for the choice of engine.
  void step(const integrators::Arena& arena, Room& room, double calls_left);

 private:
  std::vector<ir::Storage> storage_;  ///< The kernel's, and then the tangents
  ir::Module module_;
  std::optional<engines::TieredCode> code_;
};

}  // namespace orrery::implicit
