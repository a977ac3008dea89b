#pragma once

#include "integrators/tolerances.hpp"

namespace orrery::integrators {

/// Follows a motion that chatters, but is no slide along separate, regular surfaces, by time stepping.
///
/// Euler's polygons converge to Filippov's solution however the switches are tangled (Taubert, 1981). So a
/// spell of Euler steps, in which no mode is held and no state moves by more than a small share of its size,
/// is right where events pile up or duties cannot be found. Spells double for as long as that goes on.
class Chatter {
 public:
  Chatter(Emitter& emitter, const Tolerances& tolerances);

  /// Not if the derivatives have no way to jump.
  static bool is_needed(const Emitter& emitter);

  [[nodiscard]] Value is_on() const { return e_.is_set(is_on_); }
  /// Before each attempt, while the rates are those at its start. Returns whether a spell has begun or ended,
  /// so that the model must settle anew. No step may be below `shortest`.
  Value review(const Value& shortest);
  /// Takes a step of the spell, to `limit` at most, and gives it its dense output.
  void step(const Value& limit);
  void note_step(const Value& length, const Value& ends_in_event) const;

 private:
  [[nodiscard]] Value horizon() const;
  /// Sets the length of the next step of a spell.
  Value choose_length() const;
  [[nodiscard]] Value has_collapsed(const Value& pace) const;

  Emitter& e_;
  const Tolerances& tolerances_;
  int is_on_;
  Field size_;  ///< Of each state, leaving out the chatter itself
  int length_;
  int longest_;    ///< Step so far
  int spell_;      ///< The steps of the last one, or 0 before the first
  int countdown_;  ///< To the end of the spell, or of the window of attempts
  int since_;      ///< The time at which the window opened
  int firings_;    ///< Their count then
  int events_;     ///< In the window
  int slow_windows_;
};

}  // namespace orrery::integrators
