#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {
namespace {

class ScalarMatrix : public NewtonMatrix {
 public:
  ScalarMatrix(OdeSystem& system, const ScalarJacobian& lists)
      : system_(system), lists_(lists), jacobian_(lists.jacobian_size()), factors_(lists.factors_size()) {}

  void linearise(double t, const double* y, double* f) override {
    lists_.accumulate(system_.partials(t, y, f), work_, jacobian_.data());
  }

  [[nodiscard]] double* time_derivative() override { return jacobian_.data(); }

  /// A pivot of 0 gives solutions that are not finite.
  bool factor(double gamma) override {
    lists_.factor(jacobian_.data(), gamma, factors_.data());
    return true;
  }

  void solve(double* x) override { lists_.solve(factors_.data(), x); }

  bool multiply(const double* x, double* product) const override {
    lists_.multiply(jacobian_.data(), x, product);
    return true;
  }

 private:
  OdeSystem& system_;
  const ScalarJacobian& lists_;
  std::vector<double> work_;
  std::vector<double> jacobian_;
  std::vector<double> factors_;
};

}  // namespace

std::unique_ptr<NewtonMatrix> make_scalar_matrix(OdeSystem& system, const ScalarJacobian& lists) {
  return std::make_unique<ScalarMatrix>(system, lists);
}

}  // namespace orrery::implicit
