#pragma once

#include <optional>

#include "implicit/array_system.hpp"
#include "implicit/dense_lu.hpp"

namespace orrery::implicit {

/// A System of rosenbrock.hpp as loops over memory, for one lane and any model. It does the arithmetic of a
/// HostSystem with a ScalarJacobian, or else with a small dense matrix.
class LoopedSystem : public ArraySystem {
 public:
  /// Adds the model's functions to `code`.
  explicit LoopedSystem(SolverCode& code);

  void rates(const Number& t, const Vector& y, const Vector& f) const;
  [[nodiscard]] std::optional<Vector> linearise(const Number& t, const Vector& y, const Vector& f,
                                                const Number& is_retry) const;
  /// Overwrites the Jacobian.
  void times_jacobian(const Number& t, const Vector& y, const Vector& x, const Vector& product) const;
  [[nodiscard]] Number factor(const Number& gamma) const;
  void solve(const Vector& x) const;

 private:
  void add_scalar_functions(const ScalarJacobian& lists);
  [[nodiscard]] DenseLu<ir::Builder, Number, Vector> lu() const;
  void transform(int function, const Vector& x, const Vector& result) const;
  void call(int function, const Number& t, const Vector& y, std::size_t directions = 0) const;

  OdeCode ode_;
  int factors_;
  int order_;
  int work_;
  // For a ScalarJacobian: its array, and its functions. They take x and give their result in `work_`, and
  // take gamma in place of t.
  int jacobian_ = 0;
  int accumulate_ = 0;
  int multiply_ = 0;
  int factor_ = 0;
  int solve_ = 0;
};

}  // namespace orrery::implicit
