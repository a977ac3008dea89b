#pragma once

#include "analysis/newton.hpp"
#include "analysis/row_echelon.hpp"
#include "analysis/spectrum.hpp"

namespace orrery::analysis {

/// The equations of a steady state, over the point of a Linearisation: one for each state, and then the
/// outputs, which are to be 0.
///
/// - A held or delayed value equals its next one.
/// - A state x that is limited to P(x) has Robinson's normal map, f(P(x)) + k (P(x) - x). So beyond its limit
///   the unknown measures how hard it is pushed, and the state itself is `limited(y)`.
/// - Each conserved total takes the place of one of the equations that it makes redundant.
class Balance : public System {
 public:
  /// The totals keep their values at the present point.
  explicit Balance(Linearisation& model);

  void move_to(const Vector& y) override;
  Vector residual(const Vector& y) override;
  Sparse jacobian(const Vector& y) override;
  Vector rounding(const Vector& y) override;
  /// A total may hold only where it was found, and an assignment may be a jump rather than a limit.
  bool admits(const Vector& root) override;

  [[nodiscard]] Linearisation& model() const { return model_; }
  [[nodiscard]] Eigen::Index states() const { return std::ssize(model_.states()); }
  [[nodiscard]] Eigen::Index totals() const { return weights_.rows(); }
  /// Of the order of the fastest rate constant at the start.
  [[nodiscard]] double fastest_rate() const { return fastest_; }

  /// One of a series of points near `y`, at which nothing vanishes or is equal by accident.
  [[nodiscard]] Vector generic_point(const Vector& y, int number) const;
  /// The point with these states, and the present inputs.
  [[nodiscard]] Vector with_inputs(const Vector& states) const;
  /// For each state's equation, the slope that would make it as fast as the fastest, or 0 if a total has its
  /// place.
  [[nodiscard]] Vector rate_scales() const;
  Vector limited(const Vector& y);
  /// The equations of the states, before any makes way for a total.
  Vector changes(const Vector& y);
  /// Finds the totals again, as those that hold at this point too, and takes their values from there.
  void renew_totals(const Vector& y);
  /// Whether no other root is next to this one.
  bool is_isolated(const Vector& root);

  /// 1 for each state that moves by its own equation, and 0 if a total, a limit or a delay ties it.
  Vector free_states(const Vector& root);

  /// Subtracted from the slope of each rate by its own state. It makes Newton's step that of the implicit
  /// Euler rule, which has a limit even where the roots are not isolated.
  double shift = 0;

 private:
  Vector plain_residual(const Vector& y);
  Sparse plain_jacobian(const Vector& y);
  Vector plain_rounding(const Vector& y);
  [[nodiscard]] Vector kept_rows() const;
  void find_totals();

  Linearisation& model_;
  Eigen::Index rows_;
  Sparse own_;       ///< Picks the states whose results are next values
  Sparse assigned_;  ///< Picks, for each limited state, the result that is its value after the limit
  Vector is_limited_;
  double fastest_ = 1;
  std::vector<Vector> samples_;
  Rows weights_;
  Vector amounts_;
  std::vector<Eigen::Index> replaced_;  ///< The equation whose place each total has
};

}  // namespace orrery::analysis
