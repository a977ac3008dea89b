#pragma once

#include <memory>
#include <vector>

#include "backend/wave.hpp"
#include "engines/tiered_code.hpp"
#include "integrators/arena.hpp"
#include "runtime/context.hpp"

namespace orrery::runtime {

/// Shares the steps of a large stencil among threads. See integrators::Controls::Sweep and backend::Window.
class Team : private ir::Callback {
 public:
  /// Null if the kernel has no such steps, or too few lanes for two threads. The arguments must outlive it.
  static std::unique_ptr<Team> gather(integrators::Arena& arena, engines::TieredCode& code,
                                      const Context& context);

  Team(integrators::Arena& arena, engines::TieredCode& code, const backend::Wave& wave, std::size_t threads);

 private:
  struct alignas(64) Member {
    backend::Window window;
    double verdict = 0;
    std::vector<double*> buffers;
  };

  void sweep();

  const integrators::Arena& arena_;
  engines::TieredCode& code_;
  std::vector<double> borders_;  ///< Of the members' lanes
  std::vector<Member> members_;
};

}  // namespace orrery::runtime
