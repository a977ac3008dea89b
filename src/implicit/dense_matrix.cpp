#include <algorithm>
#include <cmath>
#include <utility>

#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {
namespace {

/// LU decomposition with partial pivoting, by columns. A `kSize` other than 0 fixes the size, so that the
/// loops unroll: for a few states their overhead would be most of a step.
template <std::size_t kSize>
class DenseMatrix : public NewtonMatrix {
 public:
  explicit DenseMatrix(OdeSystem& system)
      : system_(system),
        size_(system.size()),
        identity_((size_ + 1) * (size_ + 1)),
        jacobian_(size_ * (size_ + 1)),
        factors_(size_ * size_),
        order_(size_),
        work_(size_) {
    for (std::size_t i = 0; i <= size_; ++i) identity_[i * (size_ + 2)] = 1;
  }

  void linearise(double t, const double* y, double* f) override {
    system_.tangents(t, y, f, identity_, jacobian_.data());
  }

  [[nodiscard]] const double* time_derivative() const override { return &jacobian_[size_ * size_]; }

  bool factor(double gamma) override {
    const std::size_t n = size();
    double* const a = factors_.data();
    for (std::size_t i = 0; i < n * n; ++i) a[i] = -gamma * jacobian_[i];
    for (std::size_t i = 0; i < n; ++i) {
      a[i * (n + 1)] += 1;
      order_[i] = i;
    }
#pragma GCC unroll 8
    for (std::size_t k = 0; k < n; ++k) {
      double* const column = a + k * n;
      std::size_t pivot = k;
      for (std::size_t i = k + 1; i < n; ++i)
        pivot = std::abs(column[i]) > std::abs(column[pivot]) ? i : pivot;
      if (column[pivot] == 0) return false;
      if (pivot != k) swap_rows(k, pivot);
      const double inverse = column[k] = 1 / column[k];
      for (std::size_t i = k + 1; i < n; ++i) column[i] *= inverse;
      for (std::size_t j = k + 1; j < n; ++j) {
        if (a[j * n + k] != 0) subtract(a[j * n + k], column, a + j * n, k + 1, n);
      }
    }
    return true;
  }

  void solve(double* x) override {
    const std::size_t n = size();
    const double* const a = factors_.data();
    std::array<double, kSize> registers{};
    double* const z = kSize > 0 ? registers.data() : work_.data();
    for (std::size_t i = 0; i < n; ++i) z[i] = x[order_[i]];
#pragma GCC unroll 8
    for (std::size_t k = 0; k < n; ++k) subtract(z[k], a + k * n, z, k + 1, n);
#pragma GCC unroll 8
    for (std::size_t done = 0; done < n; ++done) {
      const std::size_t k = n - 1 - done;
      x[k] = z[k] * a[k * (n + 1)];
      subtract(x[k], a + k * n, z, 0, k);
    }
  }

 private:
  [[nodiscard]] std::size_t size() const { return kSize > 0 ? kSize : size_; }

  static void subtract(double factor, const double* __restrict column, double* __restrict from,
                       std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) from[i] = std::fma(-factor, column[i], from[i]);
  }

  void swap_rows(std::size_t a, std::size_t b) {
    std::swap(order_[a], order_[b]);
    for (std::size_t j = 0; j < size(); ++j) std::swap(factors_[j * size() + a], factors_[j * size() + b]);
  }

  OdeSystem& system_;
  std::size_t size_;
  std::vector<double> identity_;
  std::vector<double> jacobian_;  ///< Its last column is for t
  std::vector<double> factors_;   ///< With the diagonal of U inverted
  std::vector<std::size_t> order_;
  std::vector<double> work_;
};

template <std::size_t kSize>
std::unique_ptr<NewtonMatrix> make_sized(OdeSystem& system) {
  if constexpr (kSize > 0) {
    if (system.size() != kSize) return make_sized<kSize - 1>(system);
  }
  return std::make_unique<DenseMatrix<kSize>>(system);
}

}  // namespace

std::unique_ptr<NewtonMatrix> make_dense_matrix(OdeSystem& system) { return make_sized<8>(system); }

}  // namespace orrery::implicit
