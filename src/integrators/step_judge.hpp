#pragma once

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// A variable of each lane that is seldom used, and so has no claim to a register.
int cold_variable(Emitter& emitter, Emitter::Lifetime lifetime, std::size_t size = 0);
Field cold_field(Emitter& emitter, Emitter::Lifetime lifetime);

/// One state in a step of Fehlberg's pair: its start, and the step times each of its three slopes.
struct Trial {
  /// Heun's result less Euler's.
  [[nodiscard]] Value bend() const { return 0.5 * (last - first); }
  /// Of Heun's result.
  [[nodiscard]] Value error() const { return (2.0 / 3) * (middle - 0.5 * (first + last)); }
  [[nodiscard]] Value result() const { return start + (0.5 * (first + last) + error()); }
  [[nodiscard]] Value steepest() const { return max(abs(middle), abs(last)); }
  /// A third of the step times the rate of the mode.
  [[nodiscard]] Value roughness() const;
  /// Whether the slope grows, as that of a power of t does.
  [[nodiscard]] Value gathers_speed() const;

  Value start;
  Value first;
  Value middle;
  Value last;
};

/// Says whether an error would show in a plot. It measures each against the largest magnitude that its state
/// has had, so that no unit matters.
class StepJudge {
 public:
  using Element = Emitter::Element;
  using Trials = std::function<Trial(const Element&)>;

  struct Verdict {
    Value is_adequate;  ///< Heun's result may stand
    Value is_calm;      ///< Its error is so small that thousands like it would not show
  };

  static constexpr double kUndefined = 1e60;

  explicit StepJudge(Emitter& emitter);

  /// The cheap test of every step. It is 0 if Heun's result is so near Euler's that its error must be small.
  Value doubt(const Element& element, const Value& start, const Value& euler, const Value& heun);
  /// The step stands for `weight` steps in the sum of errors.
  Verdict judge(const Trials& trials, const Value& weight);
  /// As a multiple of the tolerance, or kUndefined. `width` is the part's share of the step.
  Value error_of_part(const Trials& trials, const Value& width, const Value& spares_switches);

  void note_size(const Element& element, const Value& value) const;
  /// The elements of a field on a grid have one unit, and are drawn on one scale.
  void share_sizes() const;

 private:
  /// Where the errors of a state that starts from rest come from.
  enum class Role {
    Follower,    ///< From other states, which are judged themselves
    Forced,      ///< From those, and from a function of time
    Source,      ///< From a function of time alone
    NoisyTotal,  ///< From noise. No derivative reads it, so they average out
  };

  [[nodiscard]] Role role_of(std::size_t block) const;
  [[nodiscard]] Value size_of(const Element& element, const Trial& trial) const;
  [[nodiscard]] Value relative_error(const Element& element, const Trial& trial) const;
  void add_to_drift(const Trials& trials, const Value& weight);

  Emitter& e_;
  Field size_;
  Field age_;   ///< Steps since it started from rest at 0, or 0 if it did not
  int drift_;   ///< The sum of the relative errors
  int growth_;  ///< The logarithm by which they have grown, and have yet to shrink again
  bool is_driven_;
  double longest_takeoff_ = 0;
  std::vector<Role> roles_;  ///< By block
  std::vector<std::size_t> grids_;
};

}  // namespace orrery::integrators
