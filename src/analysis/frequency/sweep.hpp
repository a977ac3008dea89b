#pragma once

#include <optional>
#include <span>

#include "analysis/frequency/response.hpp"

namespace orrery::analysis {

/// A response at one frequency.
struct Sample {
  double frequency = 0;
  double level = 0;  ///< The natural logarithm of the magnitude
  double phase = 0;  ///< In radians, and continuous from the lowest frequency
  double error = 0;  ///< Of both
};

/// Samples a response wherever it has a feature, so closely that it is nearly straight between the samples.
class Sweep {
 public:
  /// For a loop, the samples also bracket each crossing of the unit circle and of the negative real axis.
  /// The response must outlive it. There are no samples if rounding swamps the response.
  Sweep(const Response& response, bool is_loop);

  /// By rising frequency.
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
  /// The frequency at which endless ripples used up the samples, if they did.
  [[nodiscard]] double resolved() const { return resolved_; }
  /// Takes a further sample, which it does not keep.
  [[nodiscard]] Sample at(double frequency) const;
  /// The sample between two at which a member has the value `goal`. Nothing if it jumps past that value, as
  /// at an undamped pole.
  [[nodiscard]] std::optional<Sample> crossing(Sample a, Sample b, double Sample::*member, double goal) const;
  /// The greatest magnitude, unless that is at an end.
  [[nodiscard]] std::optional<Sample> peak() const;
  /// Widens the range to these frequencies.
  void cover(double lowest, double highest);
  /// The samples without those on the two asymptotes, but with a decade round each of `marks`.
  [[nodiscard]] std::span<const Sample> features(std::vector<double> marks) const;
  /// The power of the frequency that the magnitude follows at the low end, or at the high end.
  [[nodiscard]] double slope(bool at_high_end) const;

 private:
  [[nodiscard]] Sample measure(double frequency) const;
  [[nodiscard]] bool is_sound(const Sample& sample) const;
  /// The change of the logarithm, without the dead time's share and with the least turn.
  [[nodiscard]] Complex change(const Sample& from, const Sample& to) const;
  [[nodiscard]] bool may_hide_crossing(const Sample& left, const Sample& middle, const Sample& right) const;
  [[nodiscard]] double end_of_features(double frequency, double factor) const;
  void add(const std::vector<double>& frequencies);
  void add_grid(double lowest, double highest);
  void refine();
  void unwrap();

  const Response& response_;
  bool is_loop_;
  double resolved_ = HUGE_VAL;
  double floor_ = -HUGE_VAL;   ///< Below this level the response is negligible
  std::vector<Sample> taken_;  ///< Unsound ones too
  std::vector<Sample> samples_;
};

}  // namespace orrery::analysis
