#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>

#include "backend/executable.hpp"
#include "engines/settings.hpp"

namespace orrery::engines {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The processors that this process may run on.
int available_cores();
/// Ranks that a launcher has not bound to cores of their own share the machine's.
std::size_t wanted_threads(const Settings& settings);

/// A module on the engine that suits it. Under Engine::Auto the interpreter starts at once, and quick and
/// then optimised native code take over once the work is seen to justify them. Threads may share it.
class TieredCode {
 public:
  /// The module, settings and totals must outlive it.
  TieredCode(const ir::Module& module, const Settings& settings, Totals& totals);

  /// Valid for the life of this object.
  const backend::Executable& current() {
    const backend::Executable* final = final_;
    return final != nullptr ? *final : best_so_far();
  }
  /// Reports time spent running it, and how much more the present run would take at that pace.
  void note(double seconds, double seconds_left);
  [[nodiscard]] bool is_compiling();
  /// Whether no faster engine will take over, so that timing it is pointless.
  [[nodiscard]] bool is_final() const { return final_ != nullptr; }

 private:
  enum Tier { Interpreted, Quick, Optimised };

  struct Compiled {
    std::unique_ptr<backend::Executable> code;
    Tier tier;
    double seconds;
  };

  const backend::Executable& best_so_far();
  void start_compiling(Tier tier, std::launch policy);

  const ir::Module& module_;
  const Settings& settings_;
  Totals& totals_;
  double quick_seconds_;
  double optimised_seconds_;
  std::array<std::unique_ptr<backend::Executable>, 3> tiers_;
  Tier tier_ = Interpreted;
  double seconds_in_tier_ = 0;
  std::future<Compiled> compiling_;
  std::atomic<const backend::Executable*> final_ = nullptr;  ///< Read without the lock
  std::mutex mutex_;
};

}  // namespace orrery::engines
