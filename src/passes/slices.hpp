#pragma once

#include <vector>

#include "passes/vocabulary.hpp"

namespace orrery::passes {

using Slice = std::vector<const ir::Assignment*>;

/// Program slices (Weiser, 1981): the equations that each of the stepper's evaluations needs. They point into
/// the model.
struct Slices {
  explicit Slices(const Model& model);

  Slice instant;    ///< The whole continuous part
  Slice discrete;   ///< What follows it at an instant
  Slice stage;      ///< Within a step: the derivatives, recursions and draws
  Slice monitored;  ///< Along a step: the zero crossings and delays' inputs
  Slice approach;   ///< At an event, before any switch changes: what would keep a wrong value past it
  Slice refresh;    ///< The derivatives again, after the discrete part, without repeating any recursion

  Slice review;      ///< What follows that in the event iteration
  Slice repeatable;  ///< The continuous part without its latches and recursions
  Slice start;       ///< These three have the equations of those timings
  Slice arrival;
  Slice departure;
  /// Whether the discrete part changed something that `refresh` reads.
  Expr disturbed = Expr::truth(false);
  /// `stage` gives the same derivatives however often it is run, so an instant need not leave them behind.
  bool is_pure = false;
  bool steps_disturb = false;   ///< The end of any step may change what the derivatives read
  bool acts_each_step = false;  ///< Something besides the continuous part happens at the end of any step
  bool may_disturb = false;
  std::vector<char> recursive;   ///< By variable: the continuous part computes it from its own earlier value
  bool samples_disturb = false;  ///< A sampling point may do so, or may change a held input
  bool has_recursion = false;    ///< In the continuous part, draws included
};

/// The equations among `candidates` on which the `wanted` variables depend, in order. Adds what they read to
/// `wanted`.
Slice slice(const Slice& candidates, std::vector<char>& wanted);

/// Marks every variable that the equations compute, at any remove, from a marked one.
void spread(const std::vector<Equation>& equations, std::vector<char>& marked);

/// The strongly connected components of a graph, each after those that it leads to.
std::vector<std::vector<std::size_t>> strong_components(const std::vector<std::vector<std::size_t>>& graph);

/// Whether some `white()` has a factor that depends on a state.
bool has_multiplicative_noise(const Model& model);

bool reads_any(const Expr& expr, const std::vector<char>& marked);

}  // namespace orrery::passes
