#pragma once

#include "integrators/emitter.hpp"
#include "integrators/peak_detector.hpp"

namespace orrery::integrators {

/// What happens at the start of a run and between steps: "One step" in the language reference.
class Instant {
 public:
  explicit Instant(Emitter& emitter);

  /// Evaluates the continuous part, runs what is due, and takes output.
  void settle(const Value& ends_step, const Value& is_sample);
  /// Evaluates the derivatives again if they are out of date, and iterates the modes until they agree.
  void refresh();
  void disturb(const Value& condition);
  [[nodiscard]] Value is_disturbed() const;

  /// The end of the run or the next tick, whichever comes first.
  [[nodiscard]] Value next_stop() const;
  [[nodiscard]] Value has_reached(const Value& time) const;
  [[nodiscard]] Value has_reached_sample() const { return has_reached(e_.get(e_.controls.sample_time)); }
  /// Whether the instant must be settled again, for a `when` that has turned true meanwhile or a sample.
  [[nodiscard]] Value is_pending() const;
  /// Whether a sum of the states shows that one of them is not finite.
  [[nodiscard]] Value is_unbounded(const Value& sum) const;
  /// Whether the lane can go on without the host.
  [[nodiscard]] Value can_go_on() const;
  [[nodiscard]] PeakDetector& peaks() { return peaks_; }
  [[nodiscard]] Value has_blown_up() const;

 private:
  [[nodiscard]] Value owes_sample() const;
  Value samples_now(const Value& is_sample);
  void tick();
  void pass_due_rows(const model::Timetable& timetable, const Ticker& ticker);
  void take_output(const Value& is_last);
  void schedule_next_sample();

  Emitter& e_;
  bool may_be_disturbed_;
  bool draws_;
  bool takes_turns_;  ///< Sections wait for their turns, and samples for the last of those
  int disturbed_;
  int owed_sample_;
  int stream_at_instant_;
  PeakDetector peaks_;
};

}  // namespace orrery::integrators
