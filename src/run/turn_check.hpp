#pragma once

#include "run/emitter.hpp"

namespace orrery::run {

/// Controls the errors that a rule's own estimate cannot see, because a value turns within the step.
///
/// The argument of `lim(x)` may cross its corner and come back between two stages, and that of `exp(x)` may
/// have a peak there. A state that `x = sat(x)` limits runs on past the limit; if it turns there, the way
/// back is lost travel. The value's Bernstein coefficients bound each of those. A step that fails is taken
/// again, as far as the turn.
class TurnCheck {
 public:
  explicit TurnCheck(Emitter& emitter);

  /// Below 1, the share of the step under way to try instead. Otherwise the step stands, and the next may be
  /// that many times as long. It moves the states along the step.
  Value sound_share();

 private:
  [[nodiscard]] std::size_t size_of(const model::Turn& turn) const;
  [[nodiscard]] Value place_of(const Value& row, const model::Turn& turn, const Value& element) const;
  [[nodiscard]] Value share_within(const model::Turn& turn, const std::vector<Value>& coefficients,
                                   const Value& element) const;
  [[nodiscard]] Value share_for(const model::Turn& turn, int samples, const Value& element) const;

  Emitter& e_;
  std::vector<std::vector<double>> to_bernstein_;
  int points_;
  std::vector<int> samples_;  ///< For each Turn, a row of values for each point
};

}  // namespace orrery::run
