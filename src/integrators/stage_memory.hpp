#pragma once

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// Lets a step evaluate the derivatives more often than Heun's rule does, and leave no trace of that in
/// recursions, in draws, or in whatever else one evaluation leaves for the next.
class StageMemory {
 public:
  explicit StageMemory(Emitter& emitter);

  /// Before and after Heun's step.
  void note_start() const;
  void note_finish() const;
  /// Takes the recursions and the random stream back to the start.
  void rewind() const;
  void return_to_finish() const;
  /// A relay with memory, or a peak, must keep what it has seen in each part of a step, whereas a count must
  /// not. They differ in whether a second evaluation at the same point changes them. These go before and
  /// after that evaluation.
  void note_first_result() const;
  void keep_what_has_settled() const;
  [[nodiscard]] bool has_recursion() const { return !at_start_.empty(); }

  /// Gives each `white()` its mean over a node of the step's binary tree.
  void refine_noise(const Value& position, const Value& width) const;
  /// Gives it that over the whole step again.
  void restore_noise() const;

 private:
  struct Copy {
    int original;
    int copy;
  };

  Copy copy_of(int variable);
  void assign(int from, int to) const;

  Emitter& e_;
  std::vector<Copy> at_start_;
  std::vector<Copy> first_results_;  ///< Of the same variables
  std::vector<Copy> at_finish_;
  std::vector<Copy> noises_;
};

/// Whether lanes that share a clock can each divide a step in their own way.
bool can_divide_in_lockstep(const model::Model& model);

}  // namespace orrery::integrators
