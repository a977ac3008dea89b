#pragma once

#include <unordered_map>
#include <vector>

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Estimates the scales of a switch's argument, from the equations that lead to it.
class Scales {
 public:
  /// The marks tell which variables change within a step, and which of those with the states.
  Scales(const Model& model, const std::vector<char>& moving, const std::vector<char>& from_states)
      : model_(model), moving_(moving), from_states_(from_states) {}

  /// Call it after each equation that the model gains.
  void note_last_equation();
  /// `height` is 0 while the ramp is a plain switch.
  void note_ramp(const Expr& ramp, const Expr& height);

  /// The size of the terms that cancel in `x`, which is a part of `owner`. It is a running error bound:
  /// m(a + b) = max(m(a), m(b)) and m(a b) = m(a) m(b).
  [[nodiscard]] Expr magnitude(const Expr& x, const Equation& owner, int depth = kDepth) const;
  /// A rough bound on |dx/dy| over the states y, from the factors that are constant within a step.
  [[nodiscard]] Expr gain(const Expr& x, int depth = kDepth) const;

 private:
  static constexpr int kDepth = 6;

  struct Ramp {
    Expr value;  ///< Keeps its node's address in use
    Expr height;
  };

  /// The equations so far that assign the element which `read` reads.
  [[nodiscard]] std::vector<const Equation*> definitions_of(const Expr& read) const;

  const Model& model_;
  const std::vector<char>& moving_;
  const std::vector<char>& from_states_;
  std::unordered_map<int, std::vector<std::size_t>> definitions_;  ///< Of each variable, in the equations
  std::unordered_map<const ir::Node*, Ramp> ramps_;
};

}  // namespace orrery::passes
