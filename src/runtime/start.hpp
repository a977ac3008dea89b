#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "integrators/arena.hpp"
#include "model/evaluator.hpp"
#include "runtime/context.hpp"
#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// Calls `set(variable, value)` for each signal and control that does not start a run at 0. `times` is a
/// Schedule, or for exported code has the same members as values of the IR.
template <class Times, class Set>
void set_controls(const integrators::Kernel& kernel, const Times& times, Set set) {
  using Number = decltype(Times::start);
  using std::abs, std::max, std::min;
  const model::Signals& s = kernel.model.signals;
  const integrators::Controls& c = kernel.controls;
  const Number end = times.start + times.span;
  const Number finest = kernel.plan.is_adaptive() ? Number(0) : min(times.step, times.interval);
  set(s.time, times.start);
  set(s.start, times.start);
  set(s.span, times.span);
  set(s.interval, times.interval);
  set(s.stride, times.step);
  set(s.tolerance, times.relative_tolerance);
  set(s.first, 1.0);
  set(s.fresh, 1.0 - Number(times.continued));
  set(c.end, end);
  set(c.slack, 2e-15 * max(abs(times.start), abs(end)) + 1e-9 * finest);
  set(c.last_sample, times.last_sample);
  set(c.sample_time, times.start);
  set(c.output_period, times.output_period);
  set(c.relative_tolerance, times.relative_tolerance);
  set(c.absolute_tolerance, times.absolute_tolerance);
  set(c.largest_step, times.largest_step);
  set(c.next_step, times.step);
  set(c.restarted, 1.0);
}

/// Sets an arena's controls, clocks and settings for the start of a run, in every lane.
class Starter {
 public:
  Starter(integrators::Arena& arena, const Context& context)
      : arena_(arena), timetables_(context.timetables), evaluate_(arena.kernel().model, context.store) {}

  void start(const Schedule& schedule);
  /// The part of `start` that follows the script's variables: settings and clocks.
  void read_settings(const Schedule& schedule);
  /// The listed times up to this one lie before the run.
  [[nodiscard]] double last_past_time(const Schedule& schedule) const;

 private:
  struct Ticks {
    double period;
    double from;
  };

  void evaluate_settings();
  void start_clock(std::size_t number, const Schedule& schedule) const;
  void start_list(const model::Timetable& timetable, const integrators::Ticker& ticker,
                  const Schedule& schedule) const;

  integrators::Arena& arena_;
  const Timetables* timetables_;
  model::Evaluator evaluate_;
  bool has_values_ = false;
  std::vector<std::pair<int, double>> settings_;
  std::vector<Ticks> clocks_;
};

}  // namespace orrery::runtime
