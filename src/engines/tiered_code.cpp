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
      quick_seconds_(backend::compile_seconds(module, backend::Effort::Quick)),
      optimised_seconds_(backend::compile_seconds(module, backend::Effort::Full)) {
  if (settings.show_ir) {
    for (const ir::Function& function : module.functions) settings.show_ir("code", to_string(function));
  }
  if (settings.engine == Engine::Compile) start_compiling(Optimised, std::launch::deferred);
}

void TieredCode::start_compiling(Tier tier, std::launch policy) {
  compiling_ = std::async(policy, [this, tier] {
    const Stopwatch stopwatch;
    auto code = backend::compile(module_, settings_.cpu,
                                 tier == Quick ? backend::Effort::Quick : backend::Effort::Full);
    return Compiled{std::move(code), tier, stopwatch.seconds()};
  });
}

bool TieredCode::is_compiling() {
  if (final_ != nullptr) return false;
  const std::scoped_lock lock(mutex_);
  return compiling_.valid();
}

const backend::Executable& TieredCode::best_so_far() {
  const std::scoped_lock lock(mutex_);
  if (compiling_.valid() && compiling_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout) {
    Compiled compiled = compiling_.get();
    tier_ = compiled.tier;
    tiers_[tier_] = std::move(compiled.code);
    seconds_in_tier_ = 0;
    totals_.compile_seconds += compiled.seconds;
    totals_.vector_width = tiers_[tier_]->vector_width();
    totals_.native = true;
  }
  if (!tiers_[tier_]) tiers_[tier_] = backend::interpret(module_);
  if (tier_ == Optimised || settings_.engine == Engine::Interpret) final_ = tiers_[tier_].get();
  return *tiers_[tier_];
}

void TieredCode::note(double seconds, double seconds_left) {
  if (final_ != nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (final_ != nullptr || compiling_.valid()) return;
  seconds_in_tier_ += seconds;
  // Repeated runs are taken to go on for as long again.
  const double at_stake = seconds_left + seconds_in_tier_;
  static const bool has_spare_core = available_cores() > 1;
  const double margin = has_spare_core ? 0.5 : 2;
  const std::launch policy = has_spare_core ? std::launch::async : std::launch::deferred;
  if (tier_ == Quick) {
    if (at_stake > 2 * margin * optimised_seconds_) start_compiling(Optimised, policy);
  } else if (seconds_left > 30 * optimised_seconds_ && optimised_seconds_ < 0.2) {
    start_compiling(Optimised, std::launch::deferred);
  } else if (at_stake > margin * quick_seconds_) {
    start_compiling(Quick, policy);
  }
}

}  // namespace orrery::engines
