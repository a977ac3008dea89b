#include "analysis/spectrum.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <utility>

#include "passes/slices.hpp"

namespace orrery::analysis {
namespace {

/// Rescales the states by powers of two until rows and columns are of like size. Without that, the choice of
/// units would limit the accuracy.
void balance(Eigen::MatrixXd& matrix) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
      const double diagonal = std::exchange(matrix(i, i), 0);
      const double column = matrix.col(i).lpNorm<1>();
      const double row = matrix.row(i).lpNorm<1>();
      const double factor = std::exp2(std::round(0.5 * std::log2(row / column)));
      if (column * factor + row / factor < 0.95 * (column + row)) {
        matrix.col(i) *= factor;
        matrix.row(i) /= factor;
        has_changed = true;
      }
      matrix(i, i) = diagonal;
    }
  }
}

/// Along a chain with a flow, each row already matches its column, but the best scales still grow
/// geometrically. Least squares on the logarithms of the entries find those (Ward, 1981).
Eigen::MatrixXd evened_out(const Eigen::MatrixXd& matrix) {
  const Eigen::Index size = matrix.rows();
  Eigen::MatrixXd laplacian = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd pull = Eigen::VectorXd::Zero(size);
  for (Eigen::Index j = 0; j < size; ++j) {
    for (Eigen::Index i = 0; i < j; ++i) {
      if (matrix(i, j) == 0 || matrix(j, i) == 0) continue;
      const double tilt = 0.5 * (std::log2(std::abs(matrix(i, j))) - std::log2(std::abs(matrix(j, i))));
      laplacian(i, j) = laplacian(j, i) = -1;
      ++laplacian(i, i);
      ++laplacian(j, j);
      pull[i] += tilt;
      pull[j] -= tilt;
    }
  }
  laplacian.diagonal().array() += 1e-12;  // Only the differences are determined
  const Eigen::VectorXd exponents = laplacian.ldlt().solve(pull).array().round().max(-1e6).min(1e6);
  return Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index i, Eigen::Index j) {
    return std::ldexp(matrix(i, j), static_cast<int>(exponents[j] - exponents[i]));
  });
}

void add_eigenvalues(Eigen::MatrixXd matrix, Spectrum& spectrum, syntax::Location where) {
  balance(matrix);
  if (Eigen::MatrixXd other = evened_out(matrix); other.allFinite()) {
    balance(other);
    if (other.norm() < matrix.norm()) matrix = std::move(other);
  }
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(matrix, false);
  if (solver.info() != Eigen::Success)
    throw syntax::Error(where, "the search for the poles does not converge");
  const double rounding = 1e-15 * matrix.lpNorm<Eigen::Infinity>();
  for (const std::complex<double> value : solver.eigenvalues())
    spectrum.push_back(std::abs(value) > rounding ? value : 0);
}

/// The matrix as seen in a Krylov space, with one more row than columns. Gram and Schmidt's method runs
/// twice.
Eigen::MatrixXd arnoldi(std::size_t size, const std::function<void(const double*, double*)>& multiply) {
  constexpr std::size_t kMostNumbers = 50'000'000;
  auto count = static_cast<Eigen::Index>(std::clamp<std::size_t>(kMostNumbers / size, 4, 50));
  Eigen::MatrixXd basis(size, count + 1);
  Eigen::MatrixXd projection = Eigen::MatrixXd::Zero(count + 1, count);
  std::minstd_rand generator;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the result must repeat
  for (double& element : basis.col(0)) element = std::generate_canonical<double, 30>(generator) - 0.5;
  basis.col(0).normalize();
  for (Eigen::Index j = 0; j < count; ++j) {
    auto next = basis.col(j + 1);
    multiply(basis.col(j).data(), next.data());
    const double length = next.norm();
    for (int sweep = 0; sweep < 2; ++sweep) {
      const Eigen::VectorXd shares = basis.leftCols(j + 1).transpose() * next;
      projection.col(j).head(j + 1) += shares;
      next -= basis.leftCols(j + 1) * shares;
    }
    projection(j + 1, j) = next.norm();
    if (projection(j + 1, j) <= 1e-8 * length) count = j + 1;
    next.normalize();
  }
  return projection.topLeftCorner(count + 1, count);
}

}  // namespace

/// Each loop of feedback is solved alone, which keeps the repeated poles of a cascade exact.
Spectrum eigenvalues(const Columns& matrix, std::size_t first_optional, syntax::Location where) {
  std::vector<std::vector<std::size_t>> graph(matrix.size());
  for (std::size_t j = 0; j < matrix.size(); ++j) {
    for (std::size_t i = 0; i < matrix.size(); ++i) {
      if (matrix[j][i] != 0) graph[j].push_back(i);
    }
  }
  Spectrum spectrum;
  for (const std::vector<std::size_t>& loop : passes::strong_components(graph)) {
    const auto size = std::ssize(loop);
    if (size == 1 && loop[0] >= first_optional && matrix[loop[0]][loop[0]] == 0) continue;
    const auto entry = [&](Eigen::Index i, Eigen::Index j) { return matrix[loop[j]][loop[i]]; };
    add_eigenvalues(Eigen::MatrixXd::NullaryExpr(size, size, entry), spectrum, where);
  }
  return spectrum;
}

void sort_from_right(Spectrum& values) {
  std::ranges::sort(values, std::greater(), [](auto value) { return std::pair(value.real(), value.imag()); });
}

Spectrum outer_eigenvalues(std::size_t size, const std::function<void(const double*, double*)>& multiply,
                           syntax::Location where) {
  const Eigen::MatrixXd projection = arnoldi(size, multiply);
  Spectrum spectrum;
  add_eigenvalues(projection.topRows(projection.cols()), spectrum, where);
  return spectrum;
}

/// Only the Ritz values that have converged count, and none that is further out than one that has not.
Spectrum inner_eigenvalues(std::size_t size, const std::function<void(const double*, double*)>& divide,
                           syntax::Location where) {
  constexpr double kTolerance = 1e-6;
  const Eigen::MatrixXd projection = arnoldi(size, divide);
  const Eigen::Index count = projection.cols();
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(projection.topRows(count));
  if (solver.info() != Eigen::Success)
    throw syntax::Error(where, "the search for the poles does not converge");
  const Eigen::ArrayXd errors =
      projection(count, count - 1) * solver.eigenvectors().row(count - 1).cwiseAbs();
  const Eigen::ArrayXd sizes = solver.eigenvalues().cwiseAbs();
  const double doubtful = (errors > kTolerance * sizes).select(sizes, 1e-12 * sizes.maxCoeff()).maxCoeff();
  Spectrum spectrum;
  for (const std::complex<double> value : solver.eigenvalues()) {
    if (std::abs(value) > doubtful) spectrum.push_back(1.0 / value);
  }
  return spectrum;
}

/// The growth is taken over an even number of products, in which the units of position and speed cancel.
std::complex<double> fastest_eigenvalue(std::span<const double> start,
                                        const std::function<void(const double*, double*)>& multiply) {
  constexpr int kProducts = 6;
  Eigen::VectorXd vector = Eigen::Map<const Eigen::VectorXd>(start.data(), std::ssize(start));
  Eigen::VectorXd product(vector.size());
  double growth = 0;
  double cosine = 0;
  for (int i = -kProducts; i < kProducts; ++i) {
    vector.stableNormalize();
    multiply(vector.data(), product.data());
    const double length = product.stableNorm();
    if (!(length > 0)) return 0;
    if (i >= 0) growth += std::log(length) / kProducts;
    cosine = vector.dot(product) / length;
    vector.swap(product);
  }
  const double magnitude = std::exp(growth);
  return std::abs(cosine) > 0.9 ? std::copysign(magnitude, cosine)
                                : std::polar(magnitude, 2 * std::numbers::pi / 3);
}

std::complex<double> change_in_step(const integrators::Tableau& rule, std::complex<double> z) {
  Spectrum slopes;
  std::complex<double> change;
  for (std::size_t row = 0; row <= rule.stages; ++row) {
    change = 0;
    for (std::size_t j = 0; j < rule.a[row].size(); ++j) change += rule.a[row][j] * slopes[j];
    slopes.push_back(z * (1.0 + change));
  }
  return change;
}

double largest_stable_step(const integrators::Tableau& rule, const Spectrum& modes) {
  constexpr double kRounding = 1e-12;
  constexpr double kStride = 0.02;
  double fastest = 0;
  for (const std::complex<double> mode : modes) fastest = std::max(fastest, std::abs(mode));
  double largest = HUGE_VAL;
  for (const std::complex<double> mode : modes) {
    if (mode.real() >= -kRounding * fastest) continue;
    const auto grows = [&](double step) {
      const std::complex<double> change = change_in_step(rule, step * mode);
      return 2 * change.real() + std::norm(change) > 0;
    };
    double stable = 0;
    const double stride = kStride / std::abs(mode);
    while (stable < largest && !grows(stable + stride)) stable += stride;
    for (double gap = stride / 2; gap > 1e-17 * stable; gap /= 2) stable += grows(stable + gap) ? 0 : gap;
    largest = std::min(largest, stable);
  }
  return largest;
}

double rounded_down(double step) {
  const double unit = std::pow(10, std::floor(std::log10(step)) - 2);
  return std::floor(step / unit + 1e-9) * unit;
}

}  // namespace orrery::analysis
