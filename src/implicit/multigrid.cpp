#include "implicit/multigrid.hpp"

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>

namespace orrery::implicit {
namespace {

using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Vector = Eigen::VectorXd;

/// A neighbour is strong if its coupling is at least this share of the strongest.
constexpr double kStrong = 0.25;
/// Summing over aggregates makes diffusion between them nearly twice too fast (Braess, 1995), so this share
/// of it is taken out.
constexpr double kExcess = 0.45;

/// The positive entries between different states of one field.
Matrix couplings_of(Matrix matrix, const std::vector<int>& fields) {
  matrix.prune([&](Eigen::Index i, Eigen::Index j, double value) {
    return i != j && value > 0 && fields[i] == fields[j];
  });
  return matrix;
}

/// A column for each pair of strong neighbours. A state that finds none free joins its strongest, and one
/// that has no neighbour is left out unless it `keeps_lone` ones.
Matrix pair_up(const Matrix& couplings, bool keeps_lone) {
  std::vector<int> pair_of(couplings.rows(), -1);
  std::vector<Eigen::Triplet<double>> members;
  int pairs = 0;
  for (int i = 0; i < couplings.rows(); ++i) {
    Eigen::Triplet<double> strongest;
    Eigen::Triplet<double> free;
    for (Matrix::InnerIterator entry(couplings, i); entry && pair_of[i] < 0; ++entry) {
      // Rounding must not decide between equal neighbours, or a regular grid gets ragged aggregates.
      const auto note = [&](Eigen::Triplet<double>& best) {
        if (entry.index() != i && entry.value() > 1.001 * best.value())
          best = {i, entry.index(), entry.value()};
      };
      note(strongest);
      if (pair_of[entry.index()] < 0) note(free);
    }
    if (free.value() > kStrong * strongest.value()) {
      pair_of[i] = pair_of[free.col()] = pairs++;
    } else if (strongest.value() > 0) {
      pair_of[i] = pair_of[strongest.col()];
    } else if (pair_of[i] < 0 && keeps_lone) {
      pair_of[i] = pairs++;
    }
    if (pair_of[i] >= 0) members.emplace_back(i, pair_of[i], 1);
  }
  Matrix prolongation(couplings.rows(), pairs);
  prolongation.setFromTriplets(members.begin(), members.end());
  return prolongation;
}

Matrix restricted(const Matrix& matrix, const Matrix& prolongation) {
  return Matrix(prolongation.transpose()) * Matrix(matrix * prolongation);
}

/// Pairs of pairs, and on a cube pairs of those.
Matrix aggregate(const Matrix& couplings) {
  const int rounds = couplings.nonZeros() > 4 * couplings.rows() ? 3 : 2;
  Matrix prolongation = pair_up(couplings, false);
  for (int round = 1; round < rounds; ++round)
    prolongation = Matrix(prolongation * pair_up(restricted(couplings, prolongation), true));
  return prolongation;
}

/// Adds a row times x. It ends with the entry nearest the diagonal, which a sweep has only just computed.
template <bool is_upper>
[[gnu::always_inline]] inline double add_row(double sum, const Matrix& triangle, Eigen::Index row,
                                             const double* x) {
  const int begin = triangle.outerIndexPtr()[row];
  const int end = triangle.outerIndexPtr()[row + 1];
  for (int k = 0; k < end - begin; ++k) {
    const int entry = is_upper ? end - 1 - k : begin + k;
    sum = std::fma(triangle.valuePtr()[entry], x[triangle.innerIndexPtr()[entry]], sum);
  }
  return sum;
}

}  // namespace

/// The equations (masses/gamma - J) x = b on one grid.
struct Multigrid::Level {
  Matrix lower;
  Matrix upper;
  Vector diagonal;
  Vector masses;
  Vector inverses;
  std::vector<int> aggregates;  ///< Of each state. Those that have none share a spare one at the end
  Vector coarse_b;
  Vector coarse_x;
};

Multigrid::Multigrid(const passes::Sparsity& pattern, std::span<const double> jacobian,
                     std::vector<int> fields) {
  const auto size = std::ssize(fields);
  Matrix matrix = Eigen::Map<const Eigen::SparseMatrix<double>>(
      size, size, std::ssize(jacobian), pattern.column_starts.data(), pattern.rows.data(), jacobian.data());
  matrix.prune([](Eigen::Index /*i*/, Eigen::Index /*j*/, double value) { return value != 0; });
  for (Vector masses = Vector::Ones(size); matrix.rows() > 0;) {
    const Matrix mirror = matrix.transpose();
    const Matrix prolongation = aggregate(couplings_of(matrix + mirror, fields));
    const auto count = static_cast<int>(prolongation.cols());
    Level& level = levels_.emplace_back(Level{.lower = matrix.triangularView<Eigen::StrictlyLower>(),
                                              .upper = matrix.triangularView<Eigen::StrictlyUpper>(),
                                              .diagonal = matrix.diagonal(),
                                              .masses = masses,
                                              .aggregates = std::vector<int>(fields.size(), count),
                                              .coarse_b = Vector(count + 1),
                                              .coarse_x = Vector::Zero(count + 1)});
    std::vector<int> coarse_fields(count);
    for (int i = 0; i < matrix.rows(); ++i) {
      if (const Matrix::InnerIterator entry(prolongation, i); entry)
        coarse_fields[level.aggregates[i] = entry.index()] = fields[i];
    }
    Matrix diffusion = couplings_of(matrix.cwiseMin(mirror), fields);
    diffusion -= Matrix(Vector(diffusion * Vector::Ones(matrix.rows())).asDiagonal());
    matrix = restricted(matrix - kExcess * diffusion, prolongation);
    masses = Vector(prolongation.transpose() * masses);
    fields = std::move(coarse_fields);
  }
}

Multigrid::~Multigrid() = default;

void Multigrid::set_gamma(double gamma) {
  gamma_ = gamma;
  for (Level& level : levels_) level.inverses = (level.masses / gamma - level.diagonal).cwiseInverse();
}

void Multigrid::cycle(const double* right_side, double* solution) {
  descend(0, right_side, solution);
  Eigen::Map<Vector>(solution, levels_[0].masses.size()) *= 1 / gamma_;
}

void Multigrid::descend(std::size_t depth, const double* b, double* x) {
  if (depth == levels_.size()) return;
  Level& level = levels_[depth];
  const Eigen::Index size = level.masses.size();
  for (Eigen::Index i = 0; i < size; ++i) x[i] = level.inverses[i] * add_row<false>(b[i], level.lower, i, x);
  // After a sweep from 0, the residual is what the sweep left out.
  level.coarse_b.setZero();
  for (Eigen::Index i = 0; i < size; ++i)
    level.coarse_b[level.aggregates[i]] += add_row<true>(0, level.upper, i, x);
  descend(depth + 1, level.coarse_b.data(), level.coarse_x.data());
  for (Eigen::Index i = 0; i < size; ++i) x[i] += level.coarse_x[level.aggregates[i]];
  for (Eigen::Index i = size; i-- > 0;)
    x[i] = level.inverses[i] * add_row<true>(add_row<false>(b[i], level.lower, i, x), level.upper, i, x);
}

}  // namespace orrery::implicit
