#pragma once

#include <memory>

#include "implicit/ode_system.hpp"
#include "passes/sparsity.hpp"

namespace orrery::implicit {

/// Solves with I - gamma J, where J is the Jacobian of an OdeSystem.
class NewtonMatrix {
 public:
  virtual ~NewtonMatrix() = default;

  /// Takes J at a point, and gives the rates there.
  virtual void linearise(double t, const double* y, double* f) = 0;
  /// The partial derivative of the rates with respect to t, at that point.
  [[nodiscard]] virtual double* time_derivative() = 0;
  /// False if the matrix is singular.
  virtual bool factor(double gamma) = 0;
  /// In place.
  virtual void solve(double* x) = 0;
  /// In place of `factor` and `solve`, for a matrix that is not cheap: an approximate solution by multigrid.
  virtual void prepare_cycle(double /*gamma*/) {}
  virtual void cycle(const double* /*right_side*/, double* /*solution*/) {}
  /// With that J. False if it is left to the system's tangents.
  virtual bool multiply(const double* /*x*/, double* /*product*/) const { return false; }
  /// If not, J lacks some rows, and serves only to precondition an iteration.
  [[nodiscard]] virtual bool is_exact() const { return true; }
  /// How many products with J, in BiCGSTAB, cost as much as a step's share of factoring and solving.
  [[nodiscard]] virtual double cost_in_products() const { return 0; }
  /// Whether it is exact, and its factors cost so little that iterating is not worth a try.
  [[nodiscard]] bool is_cheap() const { return is_exact() && cost_in_products() <= 30; }
};

std::unique_ptr<NewtonMatrix> make_scalar_matrix(OdeSystem& system, const ScalarJacobian& lists);
std::unique_ptr<NewtonMatrix> make_dense_matrix(OdeSystem& system);
std::unique_ptr<NewtonMatrix> make_sparse_matrix(OdeSystem& system, passes::Sparsity sparsity);

}  // namespace orrery::implicit
