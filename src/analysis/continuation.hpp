#pragma once

#include <optional>

#include "analysis/newton.hpp"

namespace orrery::analysis {

/// For a system with one unknown to spare: the root on the plane through `guess` with that normal.
std::optional<Vector> root_on_plane(System& system, const Vector& guess, const Vector& normal,
                                    const Vector& sizes, NewtonLimits limits);

/// A root of such a system, whose last unknown is the parameter, and the direction in which it moves on.
struct Knot {
  Vector y;
  Vector tangent;

  [[nodiscard]] double parameter() const { return y[y.size() - 1]; }
  [[nodiscard]] double advance() const { return tangent[y.size() - 1]; }
};

/// Keller's pseudo-arclength continuation. A length is the largest change of any unknown, as a share of its
/// scale, so none depends on a unit.
class Continuation {
 public:
  /// It sets out from `root` towards the parameter's value `goal`. The other unknowns are the model's states.
  Continuation(System& system, const Linearisation& model, const Vector& root, double goal);

  [[nodiscard]] const Knot& knot() const { return knot_; }
  /// Takes a step of at most that length. False if the branch ends here.
  bool step(double longest);
  [[nodiscard]] double last_length() const { return last_length_; }
  /// Whether the last step went round a corner, such as a limiter makes.
  [[nodiscard]] bool has_turned_corner() const { return has_turned_corner_; }

  /// The root that is a share of the way from one knot to the next, or its estimate if it is singular.
  Knot between(const Knot& a, const Knot& b, double share);
  /// The root next to `guess` that has just its parameter.
  std::optional<Knot> at_parameter(const Knot& guess);
  [[nodiscard]] double length_of(const Vector& change) const;

 private:
  [[nodiscard]] Vector normal_to(const Vector& direction) const;
  std::optional<Knot> corrected(const Vector& guess, const Vector& normal);
  std::optional<Vector> tangent_at(const Vector& y, const Vector& normal);
  std::optional<Vector> any_tangent(const Vector& y, Vector normal);
  [[nodiscard]] double roughness_of(const Knot& next, double length) const;
  bool turn_corner();
  void accept(Knot next);

  System& system_;
  const std::vector<State>& states_;
  Knot knot_;
  Vector origin_;
  Vector peaks_;
  Vector travels_;  ///< The furthest that each unknown has been from the origin
  Vector scales_;   ///< 0 for a state that has not yet left 0
  Vector noise_;    ///< What rounding leaves uncertain of each unknown
  double span_;
  double least_parameter_scale_;
  double length_;
  double last_length_ = 0;
  bool has_turned_corner_ = false;
};

}  // namespace orrery::analysis
