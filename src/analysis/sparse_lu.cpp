#include "analysis/sparse_lu.hpp"

#include <Eigen/SparseLU>
#include <cmath>

namespace orrery::analysis {

struct SparseLu::Factors : Eigen::SparseLU<Sparse> {};

SparseLu::SparseLu(const Sparse& matrix, const Vector& sizes) {
  constexpr double kLongRow = 100;
  // A long row, such as a total, would fill the factors if it were an early pivot.
  constexpr double kHandicap = 0x1p-20;
  const Sparse magnitudes = matrix.cwiseAbs();
  const Vector terms = magnitudes * sizes;
  const Vector slopes = magnitudes * Vector::Ones(matrix.cols());
  Vector lengths = Vector::Zero(matrix.rows());
  for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
    for (Sparse::InnerIterator entry(matrix, j); entry; ++entry) ++lengths[entry.row()];
  }
  if (matrix.rows() == 0 || !(slopes.array() > 0).all() || !slopes.allFinite()) return;
  const double long_row = std::max(kLongRow, 10 * lengths.mean());
  row_scales_.resize(matrix.rows());
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    const double size = terms[i] > 1e-100 * slopes[i] && std::isnormal(terms[i]) ? terms[i] : slopes[i];
    row_scales_[i] = std::ldexp(lengths[i] > long_row ? kHandicap : 1, -std::ilogb(size));
  }
  scaled_ = row_scales_.asDiagonal() * matrix;
  scaled_.makeCompressed();
  factors_ = std::make_unique<Factors>();
  // Preferring the diagonal keeps the order that limits fill.
  factors_->setPivotThreshold(0.01);
  factors_->compute(scaled_);
  if (factors_->info() != Eigen::Success) factors_.reset();
}

SparseLu::~SparseLu() = default;

Vector SparseLu::solve_roughly(const Vector& right) const {
  return factors_->solve(Vector(row_scales_.cwiseProduct(right)));
}

Vector SparseLu::solve(const Vector& right) const {
  const Vector scaled = row_scales_.cwiseProduct(right);
  const Vector first = factors_->solve(scaled);
  const Vector refined = first + factors_->solve(scaled - scaled_ * first);
  // What the refinement takes back was rounding, in an element that is 0.
  return (refined.array().abs() < 1e-8 * first.array().abs()).select(0.0, refined);
}

}  // namespace orrery::analysis
