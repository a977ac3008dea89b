#pragma once

#include "integrators/enclosures.hpp"

namespace orrery::integrators {

/// Finds whether a step passes a pole at which a rate changes sign. One may be far too narrow for samples,
/// and still be a barrier. So bisection closes in on the 0 of a divisor, and the rates on its two sides are
/// compared. Where they agree the divisor cancels, as in sin(x)/x, and is left alone for the rest of the run.
class PoleCheck {
 public:
  /// Puts the time and the states at this share of the step.
  using Move = std::function<void(const Value& share)>;

  PoleCheck(Emitter& emitter, const Enclosures& enclosures);

  /// After each evaluation along the step, of which the first is at its start and the last at its end.
  void note_sample(const Value& share) const;
  /// Leaves the states at the end of the step.
  [[nodiscard]] Value passes_pole(const Move& move_to) const;

 private:
  [[nodiscard]] Value is_suspect(const Value& divisor) const;
  [[nodiscard]] Value has_crossed(const Value& divisor) const;
  [[nodiscard]] Value any_divisor(const std::function<Value(const Value& divisor)>& holds) const;
  void straddle_first_zero(const Move& move_to) const;
  [[nodiscard]] Value reverses_a_rate() const;

  Emitter& e_;
  const Enclosures& enclosures_;
  std::size_t count_;
  // For each divisor. The first two are as Enclosures::negative_divisors.
  int at_start_;
  int at_end_;
  int cancels_;
  Field earlier_rate_;
};

}  // namespace orrery::integrators
