#pragma once

#include <vector>

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Data-flow facts about each variable: what it feeds (`to_`), and what it depends on (`from_`).
struct SwitchRoles {
  /// For the conditions of `when` alone, or for every switch that matters.
  enum class Scope { Conditions, All };

  SwitchRoles(const Model& model, Scope scope);
  /// Makes room for the model's new variables, which have no roles.
  void resize(std::size_t variables);

  /// Whether `value` may have a peak where the states and the time have none.
  [[nodiscard]] bool may_turn(const Expr& value) const;

  /// Whether `value` may stay constant while a state in it changes, as `lim(x)` does.
  [[nodiscard]] bool may_rest(const Expr& value) const;

  Scope scope;
  std::vector<char> is_state;
  // Where its value goes.
  std::vector<char> watched;         ///< Its switches get zero crossings
  std::vector<char> to_rates;        ///< Other than through an assignment to a state. Its switches may slide
  std::vector<char> to_assignments;  ///< Of states, in the continuous part
  std::vector<char> to_memories;     ///< Variables that follow from their own last value
  std::vector<char> to_switches;     ///< And to corners and exponentials
  // What it comes from, within a step.
  std::vector<char> moving;  ///< The time, the states or a delay
  std::vector<char> from_states;
  std::vector<char> from_assigned;  ///< States that the continuous part assigns
  std::vector<char> from_jumping;   ///< States that the discrete part assigns
  std::vector<char> from_corners;   ///< And from assigned states, which may rest at one value too
  std::vector<char> from_turning;   ///< Functions that are not monotonic
  std::vector<char> from_partial;   ///< Functions that are undefined for some arguments
  // These two grow as the switches are held.
  std::vector<char> from_ramps;
  std::vector<char> may_overrun;  ///< It follows from a held corner or a delay
};

/// Whether it is a function that is undefined for some arguments.
bool is_partial(const Expr& expr);

/// Whether a switch, a corner or an exponential in `value` has one of `ops` in its argument.
bool has_in_argument(const Expr& value, std::initializer_list<ir::Op> ops);

}  // namespace orrery::passes
