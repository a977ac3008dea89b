#pragma once

#include "integrators/enclosures.hpp"

namespace orrery::integrators {

/// Finds where, along a step's polynomial, the value of a zero crossing first leaves its bounds.
///
/// Interval arithmetic clears most steps. In the others the values are sampled at Chebyshev points and
/// rewritten in the Bernstein basis, whose coefficients enclose a polynomial. If they are within bounds by
/// more than the value's remainder (see ir::Enclosure), so is the value. Otherwise the window narrows, until
/// it is clear or a sample is outside. A root finder then closes in on the crossing.
class EventSearch {
 public:
  EventSearch(Emitter& emitter, int degree);

  /// The fraction of the step just past the first crossing, or more than 1 if there is none.
  Value first_crossing();
  /// Whether that crossing is only of surfaces that belong to the side before it, as with `t > 1`.
  [[nodiscard]] Value is_strict() const { return e_.is_set(is_strict_); }

 private:
  /// Fractions of the step.
  struct Window {
    Value from;
    Value to;
  };

  struct Verdict {
    Value first_outside;  ///< The first sample that is out of bounds, or more than the degree
    Value clear_share;    ///< Of the window, from its start; more than 1 if no coefficient is out of bounds
    Value is_monotonic;   ///< So are all values that come near their bounds
  };

  [[nodiscard]] Value is_clear() const;
  void search(const ir::Local& crossing);
  void gather(int model::ZeroCrossing::*part, int array, const Value& row);
  void sample(const Value& fraction, const Value& row);
  void find_remainders();
  [[nodiscard]] Value point_of(const Value& row, const Window& window) const;
  [[nodiscard]] Value sample_of(const Value& row, const Value& i) const;
  [[nodiscard]] Value is_live(const Value& i) const;
  [[nodiscard]] Value is_outside(const Value& value, const Value& i) const;
  Verdict judge(const Value& is_first_window);
  /// How far a row of samples is past the bounds; positive just if one of them is outside.
  Value excess(const Value& row);
  void note_strictness(const Value& row);
  /// Narrows the gap before a sample that is outside to `resolution`.
  Window close_in(const Value& first_outside, const Window& window, const Value& resolution);

  Emitter& e_;
  int degree_;
  int is_strict_;
  Enclosures enclosures_;
  std::size_t count_ = 0;  ///< Of the elements of all zero crossings
  std::vector<std::vector<double>> to_bernstein_;
  int points_;
  int samples_;
  int lower_;
  int upper_;
  int noise_;
  int remainder_;
  int turns_;
  int range_;                  ///< Of each value within the window, or 0 if it stays away from its bounds
  std::vector<char> is_read_;  ///< By variable, for the zero crossings
};

}  // namespace orrery::integrators
