#include "engines/tiered_code.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "ranks/ranks.hpp"

namespace orrery::engines {

int available_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::size_t wanted_threads(const Settings& settings) {
  if (settings.threads > 0) return settings.threads;
  static const std::size_t machine = std::thread::hardware_concurrency();
  return std::clamp<std::size_t>(machine / settings.ranks->neighbours(), 1, available_cores());
}

TieredCode::TieredCode(const ir::Module& module, const Settings& settings, Totals& totals)
    : module_(module),
      settings_(settings),
      totals_(totals),
      compile_seconds_(backend::compile_seconds(module)) {
  if (settings.show_ir) {
    for (const ir::Function& function : module.functions) settings.show_ir("code", to_string(function));
  }
  if (settings.engine == Engine::Compile) start_compiling(std::launch::deferred);
}

void TieredCode::start_compiling(std::launch policy) {
  compiling_ = std::async(policy, [this] {
    const Stopwatch stopwatch;
    return Compiled{backend::compile(module_, settings_.cpu), stopwatch.seconds()};
  });
}

bool TieredCode::is_compiling() {
  if (final_ != nullptr) return false;
  const std::scoped_lock lock(mutex_);
  return compiling_.valid();
}

const backend::Executable& TieredCode::adopt(Compiled compiled, std::unique_ptr<backend::Executable>& tier) {
  tier = std::move(compiled.code);
  totals_.compile_seconds += compiled.seconds;
  totals_.vector_width = tier->vector_width();
  totals_.native = totals_.native || tier->vector_width() > 1;
  return *tier;
}

const backend::Executable& TieredCode::best_so_far() {
  const std::scoped_lock lock(mutex_);
  if (compiling_.valid() && compiling_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout)
    final_ = &adopt(compiling_.get(), optimised_);
  if (final_ != nullptr) return *final_;
  if (first_) return *first_;
  if (settings_.engine == Engine::Interpret) return *(final_ = (first_ = backend::interpret(module_)).get());
  const Stopwatch stopwatch;
  return adopt({backend::assemble(module_, settings_.cpu), stopwatch.seconds()}, first_);
}

void TieredCode::note(double seconds, double seconds_left) {
  if (final_ != nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (final_ != nullptr || compiling_.valid()) return;
  seconds_run_ += seconds;
  // The first calls are cold, so a forecast may reach only so far beyond the time that it rests on. Repeated
  // runs are taken to go on for as long again.
  constexpr double kReach = 16;
  const double at_stake = std::min(seconds_left, kReach * (seconds_run_ - seconds)) + seconds_run_;
  // In bench/, LLVM saves about half the time of short code, whose loops it keeps in registers, and a fifth
  // of that of long code.
  const double saving = std::clamp(0.012 / compile_seconds_, 0.2, 0.4);
  static const bool has_spare_core = available_cores() > 1;
  if (saving * at_stake > (has_spare_core ? 0.5 : 1) * compile_seconds_)
    start_compiling(has_spare_core ? std::launch::async : std::launch::deferred);
}

}  // namespace orrery::engines
