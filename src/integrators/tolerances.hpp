#pragma once

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// Keeps Controls::floor, so that no tolerance has a unit that the program did not give it.
///
/// Unless ERABS is set, a state is held to a relative tolerance however small it gets, until it has changed
/// sign. From then on it has a floor in proportion to its peak. The elements of a field, which exchange with
/// their neighbours, share the floor of the largest. No floor is below the rounding of the terms that feed
/// its state.
class Tolerances {
 public:
  explicit Tolerances(Emitter& emitter);

  /// Before each attempt, while the rates are those at its start. A `restart` follows a jump.
  void prepare(const Value& is_restart);
  void note_rejection() const;
  void note_step() const;

  /// The largest magnitude that a state has had.
  [[nodiscard]] Value peak(const Emitter::Element& element) const { return e_.get(lasting_peak_, element); }

  /// Whether a state that has kept its sign so far loses it, on the way from Controls::origin to `end`.
  [[nodiscard]] Value crosses_first(const Emitter::Element& element, const Value& end) const;

  /// A state that rises from rest at 0 as a high power of time has the same relative error in a first step of
  /// any length. So that step is not checked, but made so short that later growth swamps its error. This
  /// tells whether the step from Controls::origin must be shortened for that.
  [[nodiscard]] Value needs_shorter_start(const Value& is_explicit) const;

 private:
  /// The step has shrunk to a few hundred ulps of t.
  [[nodiscard]] Value is_at_resolution() const;
  void review(const Value& is_restart) const;
  void measure_noise() const;

  Emitter& e_;
  Field last_;  ///< At the last review
  Field peak_;
  Field lasting_peak_;  ///< Over the runs that this one continues, too
  Field history_;
  Field noise_;                 ///< The rounding error of each rate
  std::vector<char> is_field_;  ///< By block
  passes::Slice magnitudes_;
  std::vector<ir::Expr> rate_magnitudes_;
  int rejections_;     ///< Since the noise was measured
  int interval_;       ///< In steps, between reviews
  int start_;          ///< 1 while some state is unchecked, and 2 once the step has been shortened for it
  int lenient_steps_;  ///< That are left, or -1 if they are spent
};

/// The error that the step from Controls::origin to the present states may make in one of them. With
/// `spares_start`, a state that starts from rest is not checked.
Value tolerance_of(const Emitter& emitter, const Emitter::Element& element, bool spares_start = true);

}  // namespace orrery::integrators
