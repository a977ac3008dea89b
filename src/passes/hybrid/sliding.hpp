#pragma once

#include <span>

#include "passes/hybrid/switching.hpp"
#include "passes/shadow.hpp"

namespace orrery::passes {

/// Filippov's motion along switching surfaces.
///
/// A switch that slides has a mode for each side, and spends the share `duty` of the time on the second. Each
/// evaluation finds the duties at which no argument g moves, dg/dt = 0. The slide ends at a zero crossing,
/// where a duty leaves [0, 1].
///
/// If a switch has no direct hold on dg/dt, as when it acts through two integrations, it chatters ever faster
/// instead. Once that is within the tolerance, it gets a damped boundary layer of that width:
/// duty = 1/2 + (g + lag dg/dt)/band, where the lag is a half period of the chatter.
class Sliding {
 public:
  /// Finds the switches that can slide, and declares their variables.
  Sliding(Model& model, std::span<Switch> switches, const Analyser& analyser);

  [[nodiscard]] bool is_possible() const { return !surfaces_.empty(); }

  /// Gives the variables of the `continuous` part their means. `phase` is that of the event iteration.
  void write_motion(const Equations& continuous, const Expr& is_still, const model::EventIteration& iteration,
                    Equations& list);
  /// At an instant, after the rates have their final values.
  void write_latches(const model::EventIteration& iteration, const Writer& out);

  /// Whether the switch has a mode for each side of some slide.
  [[nodiscard]] bool has_two_sides(const Switch& s) const { return two_sided_.has(variable_of(s.mode)); }
  /// Gives such a switch the cells of its argument's values at the two probes. If they differ, and it can
  /// slide, it is on trial.
  void propose(const Switch& s, const std::array<Expr, 2>& probes, const Writer& out);
  /// Raises the flag if several surfaces are on trial at a corner of one, where it has no single normal.
  void write_kinks(const Expr& is_tangled, const Writer& out) const;
  /// Keeps the slides whose duties have come to rest within (0, 1). Returns whether it keeps some and drops
  /// others.
  [[nodiscard]] Expr write_verdict(const Writer& out) const;
  /// Moves the states back onto the surfaces, along the jump in the rates.
  void write_projection(const Expr& drift, const Writer& out) const;
  /// Adds the slides, and the switches of their second sides.
  void describe(Switching& switching) const;

 private:
  struct Surface {
    Switch* own = nullptr;
    Expr duty;
    Expr start;   ///< The duty at the last instant
    Expr before;  ///< The mode before a trial, or NaN if it was sliding
    // Of the chatter, and of the boundary layer.
    Expr last_flip;
    Expr last_mode;
    Expr lag;       ///< 0 unless the last flip came within the tolerance of the one before
    Expr softness;  ///< band/lag within the layer, and otherwise 0
    // Of the latest evaluation.
    Expr speed;   ///< dg/dt
    Expr gain;    ///< A bound on how much all the duties together change that
    Expr offset;  ///< From the surface
    Expr step;    ///< The change of the duty that the residual asks for
  };

  /// A switch whose argument depends on one that slides. It needs a twin for the second side.
  struct Follower {
    const Switch* own;
    Switch twin;
    Expr jumps;  ///< The arguments of the two differ by more than the distance of the probes explains
    Expr before;
    std::array<Expr, 2> probes;
  };

  [[nodiscard]] Expr write_trap(const Surface& surface, const Expr& fails, const Expr& side,
                                const Writer& out) const;
  [[nodiscard]] const Surface* surface_of(const Switch& s) const;
  Equations blend(const Equations& continuous, const Expr& is_still, const model::EventIteration& iteration,
                  Equations& body);
  Tangents write_residuals(const Equations& blended, Equations body, const Expr& impulse, const Writer& out);
  Expr write_update(const Expr& is_trial, const Expr& passes, const Writer& before, const Writer& out);

  Model& model_;
  std::span<Switch> switches_;
  const Analyser& analyser_;
  std::vector<Surface> surfaces_;
  std::map<int, Follower> followers_;  ///< By argument
  Marks two_sided_;
  Marks to_surfaces_;
  bool has_maximum_ = false;                     ///< Over an array, in the argument of a surface
  std::unordered_map<int, int> mean_arguments_;  ///< Of the two sides, by argument
  std::map<int, Expr> pulls_;                    ///< See Switching
  Expr relaxation_;
  Expr start_relaxation_;
  std::vector<std::pair<std::size_t, Expr>>
      rates_;  ///< Of each state that feels the jump, at the last instant
};

}  // namespace orrery::passes
