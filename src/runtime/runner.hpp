#pragma once

#include <algorithm>
#include <cmath>

#include "engines/settings.hpp"
#include "integrators/arena.hpp"
#include "runtime/delay_histories.hpp"
#include "runtime/observer.hpp"
#include "runtime/schedule.hpp"
#include "runtime/start.hpp"

namespace orrery::runtime {

/// What a segment remembers between runs but the script cannot name, by the names of its variables. It
/// outlasts any one kernel.
using HiddenSymbols = std::map<std::string, model::Symbol>;

/// Where a variable is kept between runs, or null if it is not.
model::Symbol* home_of(const model::Variable& variable, HiddenSymbols& hidden);

/// What every run of one segment shares.
struct Context {
  model::Workspace& workspace;
  const engines::Settings& settings;
  engines::Totals& totals;
  HiddenSymbols& hidden;
  DelayHistories* histories = nullptr;
};

/// A model made ready to run, any number of times, under one Plan.
class Runner {
 public:
  virtual ~Runner() = default;
  /// Starts from the script's variables, and leaves the results in them.
  virtual Ending run(const Schedule& schedule, Observer& observer) = 0;
  /// Whether it is paused with its members at different times, and so can only go on as it began.
  [[nodiscard]] virtual bool is_under_way() const { return false; }
};

/// Sizes a kernel's calls so that each takes about a millisecond.
class Pacer {
 public:
  explicit Pacer(double work_per_step)
      : budget_(std::max(1.0, std::floor(kFirstWork / (work_per_step + 20)))) {}

  [[nodiscard]] double budget() const { return budget_; }
  void note(double steps, double seconds) {
    if (steps >= budget_ || seconds > kSeconds)
      budget_ = std::max(1.0, std::floor(steps * std::min(kSeconds / seconds, 8.0)));
  }
  /// Keeps the next call within a `stretch` of t, given that the last advanced by `advanced`.
  void confine(double stretch, double steps, double advanced) {
    if (std::isinf(stretch)) return;
    const double growth = advanced > 0 ? std::min(stretch / advanced, 2.0) : 1;
    budget_ = std::clamp(std::floor(steps * growth), 1.0, budget_);
  }

 private:
  static constexpr double kFirstWork = 1e5;
  static constexpr double kSeconds = 1e-3;
  double budget_;
};

}  // namespace orrery::runtime
