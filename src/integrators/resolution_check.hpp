#pragma once

#include <optional>

#include "integrators/enclosures.hpp"
#include "integrators/pole_check.hpp"
#include "integrators/tolerances.hpp"

namespace orrery::integrators {

/// A rule's error estimate sees the derivatives only at its stages. This checks that nothing which matters
/// lies between those, such as a narrow pulse or whole periods of a sine: the step times the remainder of
/// each derivative must be within the tolerance. Nor may a state pass 0 if its rate there is 0 or points
/// back, nor a step pass a pole at which a rate changes sign.
class ResolutionCheck {
 public:
  ResolutionCheck(Emitter& emitter, const Tolerances& tolerances);

  /// Not if the derivatives are polynomials.
  [[nodiscard]] bool is_needed() const { return enclosures_.may_be_rough(); }

  /// The step is taken to follow the cubic with these changes over its length, at the slopes of its two ends.
  using Slopes = std::function<std::pair<Value, Value>(const Emitter::Element&)>;

  /// For the step from Controls::origin to the present states, which it leaves as they are.
  [[nodiscard]] Value is_resolved(const Slopes& slopes_of) const;

 private:
  [[nodiscard]] Value keeps_signs() const;
  /// Puts the time and the states at the share `u` of the step.
  void move_to(const Value& u) const;

  Emitter& e_;
  const Tolerances& tolerances_;
  Enclosures enclosures_;
  std::array<Field, 3> controls_;  ///< The last three of the cubic's Bezier points
  std::optional<PoleCheck> poles_;
  int points_ = 0;
};

}  // namespace orrery::integrators
