#pragma once

#include <Eigen/SparseCore>
#include <memory>

#include "analysis/state_form.hpp"

namespace orrery::analysis {

class FormCode;

using Vector = Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;

/// Evaluates a StateForm and its exact derivatives, on copies of the program's variables.
///
/// With only integrated states, the Jacobian is [A B; C D], above any rows for assigned states.
class Linearisation {
 public:
  /// The subject must outlive it. Evaluations throw an Interruption when its caller asks for one.
  explicit Linearisation(const Subject& subject, Loop loop = Loop::Closed, Sums sums = Sums::Inline);
  ~Linearisation();

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] const std::vector<State>& states() const { return form_.states; }
  [[nodiscard]] const std::vector<Input>& inputs() const { return form_.inputs; }
  [[nodiscard]] std::size_t outputs() const { return form_.outputs; }
  [[nodiscard]] std::size_t count(State::Kind kind) const;
  /// Of a state or an input, by its place in the point.
  [[nodiscard]] std::string name_of(std::size_t place) const;

  /// The point where the program stands. Blocks that have not run yet are at their initial values, and a
  /// delayed value equals its signal.
  [[nodiscard]] const Vector& present() const { return present_; }

  /// NaN throughout if the model faults there, as when a `solve` fails.
  Vector results(const Vector& point);
  /// Throws the model's fault, or names a result that is not finite, if there is one.
  void require_finite(const Vector& point);
  /// Results by rows, and the point by columns. An infinite slope counts as 0.
  Sparse jacobian(const Vector& point) { return slopes(point, false); }
  /// The sum of the magnitudes of the terms in each of those entries.
  Sparse jacobian_terms(const Vector& point) { return slopes(point, true); }
  /// Wilkinson's bound on the error of each result, in units of the last place, given those of the point.
  Vector rounding(const Vector& point, const Vector& sizes);

  /// The length of a delayed state's delay at the last evaluation.
  [[nodiscard]] double duration_of(const State& state) const;
  /// The statements in which a `min`, `max` or limiter passes on a constant in place of a signal.
  std::vector<Saturation> saturated(const Vector& point);
  /// Whether the sections on one of the model's clocks run. At first all do.
  void set_due(std::size_t clock, bool is_due);

  /// Makes `solve` and algebraic loops go on from their solutions at this point.
  void settle(const Vector& point);
  /// Moves the program's states and parameters there, with all that the continuous part computes from them.
  void store(const Vector& point);

 private:
  Sparse slopes(const Vector& point, bool of_magnitudes);
  void load();
  void start();
  void iterate();
  void run(int function, const Vector& point);
  [[nodiscard]] Vector gathered(bool is_initial) const;

  const Subject& subject_;
  StateForm form_;
  std::unique_ptr<FormCode> code_;
  Vector present_;
};

}  // namespace orrery::analysis
