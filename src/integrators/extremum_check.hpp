#pragma once

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// Controls the errors that a rule's own estimate cannot see, because a value has an extremum within the
/// step.
///
/// The argument of `lim(x)` may cross its corner and come back between two stages, and that of `exp(x)` may
/// have a peak there. A state that `x = sat(x)` limits runs on past the limit; if it turns there, the way
/// back is lost travel. The value's Bernstein coefficients bound each of those. A step that fails is taken
/// again, as far as the extremum.
class ExtremumCheck {
 public:
  explicit ExtremumCheck(Emitter& emitter);

  /// Below 1, the share of the step under way to try instead. Otherwise the step stands, and the next may be
  /// that many times as long. It moves the states along the step.
  Value sound_share();

 private:
  /// Extrema that are judged alike, in one loop.
  struct Group {
    model::Extremum::Kind kind;
    bool follows_ramp;
    bool is_scalar;
    std::vector<model::Extremum> extrema;
    std::size_t size = 0;  ///< Their elements
    int samples = 0;       ///< A row of values for each point, and then one of scales
  };

  void gather(const Group& group, int model::Extremum::*part, const Value& row) const;
  [[nodiscard]] Value entry(const Group& group, std::size_t row, const Value& element) const;
  [[nodiscard]] std::vector<Value> coefficients_of(const Group& group, const Value& element) const;
  [[nodiscard]] Value share_for(const Group& group, const Value& element) const;

  Emitter& e_;
  std::vector<std::vector<double>> to_bernstein_;
  int points_;
  std::vector<Group> groups_;
};

}  // namespace orrery::integrators
