#pragma once

#include <limits>

#include "passes/writer.hpp"

namespace orrery::passes {

/// Error control does not follow states down to underflow, so even the sign of a smaller argument is noise.
inline constexpr double kUnderflow = 1e-130;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What rounding builds up to in a state over some thousands of steps, relative to its size.
inline constexpr double kRounding = 0x1p-44;
/// Of a running error bound, with some to spare.
inline constexpr double kOneOperation = 0x1p-50;

/// Surfaces divide the values of an argument into numbered cells, within each of which the model is smooth.
/// A switch holds one cell, its mode, until a zero crossing shows that the argument has left it. All its
/// expressions are whole variables of one size, or 0 where it has no use for them.
struct Switch {
  enum class Kind {
    Comparison,  ///< The cells are the signs -1, 0 and 1
    Corner,      ///< The same, for `abs`, `min` or `max`
    Floor,
    Interval,  ///< Of the table that `search` looks through
  };

  /// Declares the variables and the zero crossing. The caller assigns `argument`.
  Switch(Kind kind, const Expr& argument, Expr search, const Writer& out);

  [[nodiscard]] Expr cell_of(const Expr& x) const;
  /// The surface between a cell and the one below it.
  [[nodiscard]] Expr surface_below(const Expr& cell) const;

  /// Updates the mode from the argument. `is_still` tells that time has not moved since the last update.
  void latch(const Expr& is_still, const Writer& out) const;
  /// Updates the bounds of the zero crossing.
  void confine(const Writer& out) const;

  Kind kind;
  std::size_t size;
  Expr search;
  /// The cell of the sign 0. It joins -1 or 1 if nothing tells it from that, which saves an event.
  double zero = 0;

  Expr argument;
  Expr mode;
  Expr lower;
  Expr upper;
  Expr seen;      ///< The argument at the last update
  Expr is_fresh;  ///< It has changed mode, and not yet moved clear of the surface

  Expr noise;  ///< The rounding error of the argument, as an expression

  Expr band;  ///< The width of the tolerance around a surface that the motion runs along, or 0

  Expr other;   ///< The mode on the second side of a slide
  Expr slides;  ///< The slide is along its own surface

  Expr is_on_trial = Expr::truth(false);  ///< Its mode is that of a probe, whatever the argument
  /// The states have just been put back on a slide. That must not undo a crossing.
  Expr is_projected = Expr::truth(false);
  Expr is_unheld = Expr::truth(false);  ///< The stepper follows the chatter itself

  /// Of a switch that decides an assignment to a state. It keeps its mode on the surface where that
  /// assignment leaves it, until this flag is raised.
  std::optional<Expr> release;
  Expr has_just_changed;  ///< Such a switch has changed mode at this instant

  /// The conditions of the selections that stand for `abs` or `max(x, 0)`, which only the holding of a mode
  /// can make negative.
  std::vector<Expr> rectifiers;

  // What it depends on and feeds.
  bool follows_states = false;
  bool may_rest = false;  ///< Its argument follows from another switch, and may stay exactly on a surface
  bool feeds_rates = false;
  bool feeds_memory = false;  ///< An assigned state, or a recursion
};

}  // namespace orrery::passes
