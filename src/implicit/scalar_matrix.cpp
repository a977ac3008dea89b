#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {
namespace {

class ScalarMatrix : public NewtonMatrix {
 public:
  ScalarMatrix(OdeSystem& system, ScalarJacobian jacobian)
      : system_(system), jacobian_(std::move(jacobian)) {}

  void linearise(double t, const double* y, double* f) override {
    jacobian_.accumulate(system_.partials(t, y, f));
  }
  [[nodiscard]] double* time_derivative() override { return jacobian_.time_derivative(); }

  /// A pivot of 0 gives solutions that are not finite.
  bool factor(double gamma) override {
    jacobian_.factor(gamma);
    return true;
  }

  void solve(double* x) override { jacobian_.solve(x); }

  bool multiply(const double* x, double* product) const override {
    jacobian_.multiply(x, product);
    return true;
  }

 private:
  OdeSystem& system_;
  ScalarJacobian jacobian_;
};

}  // namespace

std::unique_ptr<NewtonMatrix> make_scalar_matrix(OdeSystem& system, ScalarJacobian jacobian) {
  return std::make_unique<ScalarMatrix>(system, std::move(jacobian));
}

}  // namespace orrery::implicit
