#pragma once

#include "run/emitter.hpp"

namespace orrery::run {

/// Controls an error that a rule's own estimate cannot see.
///
/// Within a step, a state that `x = sat(x)` limits runs on past the limit. If it turns there, it must come
/// all the way back before it can leave, and that travel is lost. The Bernstein coefficients of the overshoot
/// bound the loss. A step that loses more than the tolerance is taken again, as far as the turn.
class LimitCheck {
 public:
  explicit LimitCheck(Emitter& emitter);

  /// 1 if the step under way may stand, or else the share of it to try. It moves the states along the step.
  Value sound_share();

 private:
  [[nodiscard]] std::size_t size_of(const model::Limit& limit) const;
  [[nodiscard]] Value place_of(const Value& row, const model::Limit& limit, const Value& element) const;
  [[nodiscard]] Value share_for(const model::Limit& limit, int samples, const Value& element) const;

  Emitter& e_;
  std::vector<std::vector<double>> to_bernstein_;
  int points_;
  std::vector<int> samples_;  ///< For each limit, a row of overshoots for each point
};

}  // namespace orrery::run
