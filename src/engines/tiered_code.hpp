#pragma once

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

/// A module on the engine that suits it. Under Engine::Auto quick code starts at once, and optimised code
/// takes over once the work is seen to justify it. Threads may share it.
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
  struct Compiled {
    std::unique_ptr<backend::Executable> code;
    double seconds;
  };

  const backend::Executable& best_so_far();
  void start_compiling(std::launch policy);
  const backend::Executable& adopt(Compiled compiled, std::unique_ptr<backend::Executable>& tier);

  const ir::Module& module_;
  const Settings& settings_;
  Totals& totals_;
  double compile_seconds_;  ///< A forecast
  double seconds_run_ = 0;
  std::unique_ptr<backend::Executable> first_;
  std::unique_ptr<backend::Executable> optimised_;
  std::future<Compiled> compiling_;
  std::atomic<const backend::Executable*> final_ = nullptr;  ///< Read without the lock
  std::mutex mutex_;
};

}  // namespace orrery::engines
