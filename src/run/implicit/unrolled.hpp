#pragma once

#include <optional>
#include <vector>

#include "run/data.hpp"
#include "run/tiered_code.hpp"

namespace orrery::run {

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
  static bool suits(const Kernel& kernel);

  /// The arguments must outlive it.
  UnrolledRosenbrock(const Kernel& kernel, const Settings& settings, Totals& totals);

  /// Serves the lanes that ask for an implicit step, unless they slide or the step is too short for t. It may
  /// take several steps. `calls_left` is a guess, for the choice of engine.
  void step(const Data& data, Room& room, double calls_left);

 private:
  std::vector<ir::Storage> storage_;  ///< The kernel's, and then the tangents
  ir::Module module_;
  std::optional<TieredCode> code_;
};

}  // namespace orrery::run
