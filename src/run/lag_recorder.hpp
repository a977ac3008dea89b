#pragma once

#include "run/emitter.hpp"

namespace orrery::run {

/// Adds each step to the histories that `delayed` reads.
///
/// A delay shorter than the step reads the step itself. The history then first serves a guess, and the step
/// is repeated on its own record until the two agree.
class LagRecorder {
 public:
  explicit LagRecorder(Emitter& emitter);

  /// Before a step, while the inputs are those at its start.
  void note_jumps();
  /// Records the step under way, along its polynomial. Returns whether it may stand.
  Value record(const Value& relative_tolerance, const Value& absolute_tolerance);
  [[nodiscard]] static Value needs_room(const Emitter& emitter);

 private:
  void store(const Value& address, const Value& value, std::size_t offset = 0) const;
  void append(const model::Lag& lag, std::size_t first_sample);

  Emitter& e_;
  std::vector<std::vector<double>> to_powers_;
  std::size_t count_;  ///< Of the points at which a step is sampled
  int points_;
  int samples_;
};

}  // namespace orrery::run
