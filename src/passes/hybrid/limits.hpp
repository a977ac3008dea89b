#pragma once

#include "passes/shadow.hpp"

namespace orrery::passes {

/// States that the continuous part assigns, x = p(x, t): limits, end stops, resets and memories.
///
/// With its switches held, p is smooth, and the state moves at dp/dt instead of its own rate f. On a limit
/// that is a one-sided slide. It ends at a zero crossing, where the surplus f - dp/dt stops pushing the way
/// that the assignment took back.
class Limits {
 public:
  Limits(Model& model, const Analyser& analyser) : model_(model), analyser_(analyser) {}

  /// Gives those states their new rates.
  void write_motion(const Equations& continuous, Equations& list);

  /// Whether the latest evaluation moved one of them by more than rounding.
  [[nodiscard]] Expr has_moved(const Writer& out) const;
  /// Takes that back.
  void write_undoing(const Writer& out) const;
  /// Finds those whose assignments do not simply pass on the `distances` of two probes, by state.
  void note_probes(std::span<const Shadow, 2> probes, const std::map<int, int>& distances,
                   const Writer& out) const;
  /// Nudges those that pull away off their limits, and returns whether there are any. The `flags`, by size,
  /// tell which elements of a switch that may free.
  [[nodiscard]] Expr write_release(const std::map<std::size_t, Expr>& flags, const Writer& out) const;

 private:
  struct Limited {
    model::State state;
    Expr change;    ///< By the latest evaluation
    Expr surplus;   ///< 0 if it is only rounding
    Expr kick;      ///< The sign of the last overshoot
    Expr push;      ///< The sign of the surplus that presses it on the limit, or 0
    Expr pressure;  ///< The surplus in that direction
    Expr touches;   ///< It is within the probes' distance of a limit
  };

  Model& model_;
  const Analyser& analyser_;
  std::vector<Limited> limited_;
};

}  // namespace orrery::passes
