#include <Eigen/LU>
#include <array>
#include <vector>

#include "implicit/dense_lu.hpp"
#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {
namespace {

/// Up to this many states, DenseLu is quicker than Eigen's blocked factorisation.
constexpr std::size_t kMostUnblocked = 40;

class DenseMatrix : public NewtonMatrix {
 public:
  explicit DenseMatrix(OdeSystem& system)
      : system_(system),
        size_(system.size()),
        identity_((size_ + 1) * (size_ + 1)),
        jacobian_(size_ * (size_ + 1)) {
    for (std::size_t i = 0; i <= size_; ++i) identity_[i * (size_ + 2)] = 1;
  }

  void linearise(double t, const double* y, double* f) override {
    system_.tangents(t, y, f, identity_, jacobian_.data());
  }

  [[nodiscard]] double* time_derivative() override { return &jacobian_[size_ * size_]; }

 protected:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double* jacobian() { return jacobian_.data(); }

 private:
  OdeSystem& system_;
  std::size_t size_;
  std::vector<double> identity_;
  std::vector<double> jacobian_;  ///< By columns, the last for t
};

/// A `kSize` other than 0 fixes the size, so that the loops unroll: for a few states their overhead would be
/// most of a step.
template <std::size_t kSize>
class SmallMatrix : public DenseMatrix {
 public:
  explicit SmallMatrix(OdeSystem& system)
      : DenseMatrix(system), factors_(size() * size()), order_(size()), work_(size()) {}

  [[gnu::flatten]] bool factor(double gamma) override { return lu().factor({jacobian()}, gamma).raw != 0; }

  [[gnu::flatten]] void solve(double* x) override {
    std::array<double, kSize> registers{};
    lu().solve({x}, {kSize > 0 ? registers.data() : work_.data()});
  }

 private:
  DenseLu<const Immediate, ir::Word, HostVector> lu() {
    static constexpr Immediate kCode;
    return {kCode, kSize > 0 ? kSize : size(), {factors_.data()}, {order_.data()}};
  }

  std::vector<double> factors_;
  std::vector<double> order_;
  std::vector<double> work_;
};

/// It factors in units of the states' own sizes, so that the pivots do not depend on the units of the model.
class LargeMatrix : public DenseMatrix {
 public:
  explicit LargeMatrix(OdeSystem& system) : DenseMatrix(system), solution_(size()), units_(size()) {}

  void linearise(double t, const double* y, double* f) override {
    DenseMatrix::linearise(t, y, f);
    for (Eigen::Index i = 0; i < units_.size(); ++i)
      units_[i] = std::ldexp(1.0, std::ilogb(std::clamp(std::abs(y[i]), 1e-100, 1e100)));
  }

  bool factor(double gamma) override {
    const Eigen::Index n = solution_.size();
    lu_.compute(Eigen::MatrixXd::Identity(n, n) - (gamma / units_.array()).matrix().asDiagonal() *
                                                      Eigen::MatrixXd::Map(jacobian(), n, n) *
                                                      units_.asDiagonal());
    return (lu_.matrixLU().diagonal().array() != 0).all();
  }

  void solve(double* x) override {
    // Eigen's own vector is aligned, so the order of its sums does not depend on where x lies.
    auto right_side = Eigen::VectorXd::Map(x, solution_.size());
    solution_ = lu_.solve(right_side.cwiseQuotient(units_));
    right_side = solution_.cwiseProduct(units_);
  }

 private:
  Eigen::PartialPivLU<Eigen::MatrixXd> lu_;
  Eigen::VectorXd solution_;
  Eigen::VectorXd units_;  ///< Powers of 2, which round nothing
};

template <std::size_t kSize>
std::unique_ptr<NewtonMatrix> make_small(OdeSystem& system) {
  if constexpr (kSize > 0) {
    if (system.size() != kSize) return make_small<kSize - 1>(system);
  }
  return std::make_unique<SmallMatrix<kSize>>(system);
}

}  // namespace

std::unique_ptr<NewtonMatrix> make_dense_matrix(OdeSystem& system) {
  if (system.size() > kMostUnblocked) return std::make_unique<LargeMatrix>(system);
  return make_small<8>(system);
}

}  // namespace orrery::implicit
