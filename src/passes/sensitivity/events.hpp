#pragma once

#include "passes/hybrid/switching.hpp"
#include "passes/marks.hpp"
#include "passes/sensitivity/direction.hpp"

namespace orrery::passes {

/// Carries sensitivities s across events (Rozenvasser, 1967).
///
/// An event at g = 0 comes later by dt = -dg/g' when a parameter changes. On arrival, each tangent is shifted
/// to s + x' dt, and that of t to dt. They are then the derivatives of the values at the event, whenever that
/// is, so the chain rule alone takes them through resets, new modes and the events that those set off. On
/// departure, s - x' dt with the new rates is again the derivative at a fixed time.
class EventShifts {
 public:
  /// Chooses the switches at which a rate may jump, of those that the `relevant` variables need.
  EventShifts(Model& model, const Switching& switching, const Marks& relevant);

  [[nodiscard]] Marks arguments() const;

  /// Comes before the model has its tangents' equations and states.
  void write(std::span<const Direction> directions, Equations& list);
  /// The value of a result of the continuous part. A sample at the time of an event has that from before it.
  [[nodiscard]] Expr at_fixed_time(const Equation& result, Equations& list) const;
  /// A section's own time does not shift, so it must not run at such an event.
  void refuse_coincidence(const Equation& equation, Equations& list) const;

 private:
  struct Surface {
    const Switch* own;
    bool bends_rates;  ///< Even a corner makes a rate jump, since that follows the slope of its result
    Expr speed;
    Expr counts;  ///< Whether it has just been crossed, and sets the time of the event
  };

  /// Returns whether a value jumps there.
  Expr write_crossings(const Writer& out);
  [[nodiscard]] Expr write_delay(const Direction& direction, const Expr& is_jump, const Writer& out) const;
  void move_states(const Direction& direction, const Expr& time, const Writer& out) const;

  Model& model_;
  std::vector<Surface> surfaces_;
  Expr is_sampled_;  ///< A flag: this shifted event falls on a sampling point
};

}  // namespace orrery::passes
