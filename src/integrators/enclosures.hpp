#pragma once

#include <array>
#include <map>

#include "integrators/emitter.hpp"
#include "ir/enclosure.hpp"

namespace orrery::integrators {

/// Encloses some of the model's variables over a stretch of a step, in two grades.
///
/// Plain interval arithmetic is cheap, and mostly proves that nothing can hide between a few samples. But it
/// overestimates a difference of things that move together. So in doubt the arguments of the nonlinear
/// operations are sampled, and their ranges narrowed to what the samples allow.
class Enclosures {
 public:
  /// `wanted` must be computed by `slice`. See ir::EnclosureContext for `corner_weight`.
  Enclosures(Emitter& emitter, const passes::Slice& slice, std::span<const int> wanted, double corner_weight);

  /// Whether any operation on the way can be other than smooth.
  [[nodiscard]] bool may_be_rough() const { return !extremes_.empty(); }
  [[nodiscard]] bool reads(int variable) const { return inputs_.contains(variable); }

  /// Sets the ranges of the time and the states, for all that follows.
  void set_ranges(const Value& from, const Value& to,
                  const std::function<std::pair<Value, Value>(const Emitter::Element&)>& range_of) const;

  /// By interval arithmetic alone.
  [[nodiscard]] Value is_smooth() const;
  void find_ranges() const { e_.run(ranges_); }
  [[nodiscard]] const ir::Enclosure& range(int variable) const { return plain_.at(variable); }

  void forget_samples() const { e_.run(resets_); }
  /// Evaluates the slice at the present time and states.
  void sample() const { e_.run(sampling_); }
  void find_remainders() const { e_.run(remainders_); }
  [[nodiscard]] const ir::Expr& remainder(int variable) const { return narrowed_.at(variable).remainder; }

  /// Of those that move. An array counts as one.
  [[nodiscard]] std::size_t divisor_count() const { return divisor_count_; }
  /// As the slice was last evaluated.
  void find_signs() const { e_.run(signs_); }
  /// How many elements of this divisor are negative.
  [[nodiscard]] Value negative_divisors(const Value& divisor) const {
    return e_.frame->get(negatives_, divisor);
  }

 private:
  class Pass;

  Emitter& e_;
  std::map<int, std::array<int, 2>> inputs_;  ///< The ends of the range of t and of each state's variable
  std::vector<std::array<ir::Expr, 2>> extremes_;  ///< Of the samples of each critical argument
  std::map<int, ir::Enclosure> plain_;
  std::map<int, ir::Enclosure> narrowed_;
  int doubt_ = 0;
  std::size_t divisor_count_ = 0;
  int negatives_ = -1;
  passes::Slice doubts_;
  passes::Slice signs_;
  passes::Slice ranges_;
  passes::Slice resets_;
  passes::Slice sampling_;
  passes::Slice remainders_;
};

}  // namespace orrery::integrators
