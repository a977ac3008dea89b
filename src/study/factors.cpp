#include "study/factors.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <optional>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace orrery::study {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// J = Q R, for the columns whose scale is not 0, each divided by that.
class Triangulation {
 public:
  Triangulation(std::span<const Column> columns, const Vector& scales) {
    for (std::size_t j = 0; j < scales.size(); ++j) {
      if (scales[j] > 0) chosen.push_back(j);
    }
    const Index rows = std::ssize(columns[chosen[0]].slopes);
    const Index count = std::ssize(chosen);
    // Rows of 0 make it at least square.
    matrix_.resize(std::max(rows, count), count);
    matrix_.bottomRows(matrix_.rows() - rows).setZero();
    for (Index j = 0; j < count; ++j)
      matrix_.col(j).head(rows) =
          VectorXd::Map(columns[chosen[j]].slopes.data(), rows) * (1 / scales[chosen[j]]);
    if (!factors_product())
      triangle = reflections_.emplace(matrix_).matrixQR().topRows(count).triangularView<Eigen::Upper>();
  }

  /// Q' r
  [[nodiscard]] VectorXd projection_of(const Vector& residuals) const {
    VectorXd padded = VectorXd::Zero(matrix_.rows());
    std::ranges::copy(residuals, padded.data());
    if (!reflections_)
      return triangle.transpose().triangularView<Eigen::Lower>().solve(matrix_.transpose() * padded);
    padded.applyOnTheLeft(reflections_->householderQ().adjoint());
    return padded.head(triangle.cols());
  }

  /// The singular values, which fall, and the right vectors.
  [[nodiscard]] std::pair<VectorXd, MatrixXd> singular_pairs() const {
    if (!reflections_) {
      const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(triangle.transpose() * triangle);
      return {eigen.eigenvalues().reverse().cwiseSqrt(), eigen.eigenvectors().rowwise().reverse()};
    }
    const Eigen::JacobiSVD<MatrixXd, Eigen::NoQRPreconditioner> svd(triangle, Eigen::ComputeFullV);
    return {svd.singularValues(), svd.matrixV()};
  }

  std::vector<std::size_t> chosen;
  MatrixXd triangle;

 private:
  /// Cholesky's factor of J'J is R too, at a tenth of the cost. It squares the condition number, so it serves
  /// only where that leaves ten digits.
  bool factors_product() {
    MatrixXd product = MatrixXd::Zero(matrix_.cols(), matrix_.cols());
    product.selfadjointView<Eigen::Lower>().rankUpdate(matrix_.transpose());
    const Eigen::LLT<MatrixXd> cholesky(product);
    if (cholesky.info() != Eigen::Success || !(cholesky.rcond() > 1e-6)) return false;
    triangle = cholesky.matrixU();
    return true;
  }

  MatrixXd matrix_;
  std::optional<Eigen::HouseholderQR<MatrixXd>> reflections_;
};

}  // namespace

struct TrustRegion::Factors {
  [[nodiscard]] VectorXd projection_of(const Vector& residuals) const {
    VectorXd projection = tall.projection_of(residuals);
    projection.applyOnTheLeft(pivoted.householderQ().adjoint());
    return projection;
  }

  [[nodiscard]] Vector move_of(const VectorXd& solution) const {
    Vector move(scales.size());
    for (Index k = 0; const std::size_t j : tall.chosen) move[j] = -solution[k++] / scales[j];
    return move;
  }

  Vector scales;
  Triangulation tall;
  Eigen::ColPivHouseholderQR<MatrixXd> pivoted{tall.triangle};
  double damping = 0;  ///< Of the last step
};

TrustRegion::TrustRegion(std::span<const Column> columns, const Vector& scales)
    : factors_(new Factors{scales, {columns, scales}}) {}

TrustRegion::~TrustRegion() = default;

Vector TrustRegion::step(const Vector& residuals, double radius) {
  const VectorXd projection = factors_->projection_of(residuals);
  VectorXd solution = VectorXd::Zero(projection.size());
  factors_->damping = 0;
  // The method's tolerances are for numbers near 1.
  const double unit = projection.stableNorm();
  if (unit > 0) {
    Eigen::internal::lmpar2(factors_->pivoted, VectorXd(VectorXd::Ones(solution.size())),
                            VectorXd(projection / unit), radius / unit, factors_->damping, solution);
  }
  return factors_->move_of(solution * unit);
}

Vector TrustRegion::correction(const Vector& surplus) const {
  const Index count = factors_->pivoted.cols();
  MatrixXd triangle = factors_->pivoted.matrixR();
  VectorXd solution(count);
  VectorXd diagonal = triangle.diagonal();  // Without damping, the solver reads it and does not set it
  Eigen::internal::lmqrsolv(triangle, factors_->pivoted.colsPermutation(),
                            VectorXd(VectorXd::Constant(count, std::sqrt(factors_->damping))),
                            factors_->projection_of(surplus), solution, diagonal);
  return factors_->move_of(solution);
}

std::vector<Direction> principal_directions(std::span<const Column> columns) {
  Vector sizes;
  for (const Column& column : columns) sizes.push_back(column.size);
  if (norm(sizes) == 0) return {};
  const Triangulation tall(columns, sizes);
  const auto [gains, vectors] = tall.singular_pairs();
  std::vector<Direction> directions;
  for (Index k = 0; k < gains.size(); ++k) {
    Direction& direction = directions.emplace_back(Direction{Vector(sizes.size()), gains[k]});
    for (Index i = 0; i < gains.size(); ++i) direction.shares[tall.chosen[i]] = vectors(i, k);
  }
  return directions;
}

}  // namespace orrery::study
