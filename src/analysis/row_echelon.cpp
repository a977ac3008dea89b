// Sparse Gaussian elimination, row by row, that tells a small entry from a cancelled one. Each number carries
// a random perturbation, as in Vignes's CESTAC method, so no threshold depends on how the matrix is scaled.

#include "analysis/row_echelon.hpp"

#include <Eigen/OrderingMethods>
#include <complex>
#include <map>
#include <numeric>
#include <queue>

namespace orrery::analysis {
namespace {

using Index = Eigen::Index;

struct Noisy {
  double value = 0;
  /// Its first-order error, in units of the last place, in two independent trials.
  std::complex<double> error;

  [[nodiscard]] bool is_zero() const {
    constexpr double kRounding = 0x1p-47;
    return std::abs(value) <= kRounding * (std::abs(error.real()) + std::abs(error.imag()));
  }
};

class Elimination {
 public:
  /// The matrices must outlive it.
  Elimination(const Rows& matrix, const Rows& terms)
      : matrix_(matrix),
        terms_(terms),
        factors_(matrix.rows()),
        step_of_(matrix.cols(), -1),
        work_(matrix.cols()),
        is_used_(matrix.cols()),
        lengths_(matrix.cols()) {
    for (Index row = 0; row < matrix.rows(); ++row) {
      for (Rows::InnerIterator entry(matrix, row); entry; ++entry) ++lengths_[entry.col()];
    }
  }

  /// Returns the column of its pivot, or -1 if the row depends on those before.
  Index add(Index row, Index preferred) {
    for (Rows::InnerIterator entry(matrix_, row); entry; ++entry)
      touch(entry.col()) = {entry.value(),
                            rounding_of(std::max(std::abs(entry.value()), terms_.coeff(row, entry.col())))};
    while (!due_.empty()) {
      const Pivot& pivot = pivots_[due_.top()];
      due_.pop();
      const Noisy entry = std::exchange(work_[pivot.column], {});
      if (entry.is_zero()) continue;
      const double ratio = entry.value / pivot.entry.value;
      const Noisy factor{ratio, (entry.error - ratio * pivot.entry.error) / pivot.entry.value};
      factors_[row].emplace_back(pivot.step, factor);
      for (const auto& [column, other] : pivot.rest) subtract(touch(column), factor, other);
    }
    Entries rest;
    for (const Index column : used_) {
      if (!work_[column].is_zero()) rest.emplace_back(column, work_[column]);
      work_[column] = {};
      is_used_[column] = 0;
    }
    used_.clear();
    if (rest.empty()) return -1;
    constexpr double kPreference = 100;
    const auto best = std::ranges::max_element(rest, {}, [&](const auto& entry) {
      // A pivot in a long column, such as a parameter's, would fill every row.
      const double length = lengths_[entry.first];
      return std::abs(entry.second.value) * (entry.first == preferred ? kPreference : 1) /
             (length > 100 ? length * length : 1);
    });
    const auto [column, entry] = *best;
    rest.erase(best);
    step_of_[column] = std::ssize(pivots_);
    pivots_.push_back({step_of_[column], row, column, entry, std::move(rest)});
    return column;
  }

  /// The weights with which a dependent row and those before it sum to 0.
  std::vector<std::pair<Index, double>> combination(Index row) {
    std::vector<std::pair<Index, double>> weights;
    std::map<Index, Noisy, std::greater<>> open;
    const auto expand = [&](Index from, const Noisy& weight) {
      weights.emplace_back(from, weight.value);
      for (const auto& [step, factor] : factors_[from]) subtract(open[step], weight, factor);
    };
    expand(row, {1});
    while (!open.empty()) {
      const auto next = open.extract(open.begin());
      if (!next.mapped().is_zero()) expand(pivots_[next.key()].row, next.mapped());
    }
    return weights;
  }

 private:
  using Entries = std::vector<std::pair<Index, Noisy>>;

  struct Pivot {
    Index step;
    Index row;
    Index column;
    Noisy entry;
    Entries rest;
  };

  std::complex<double> rounding_of(double size) {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    const auto part = [&](int shift) { return static_cast<std::int16_t>(random_ >> shift) * 0x1p-15; };
    const auto away = [](double x) { return x + std::copysign(0.5, x); };
    return {size * away(part(48)), size * away(part(32))};
  }

  void subtract(Noisy& from, const Noisy& a, const Noisy& b) {
    const double product = a.value * b.value;
    from.value -= product;
    from.error -=
        rounding_of(std::abs(product) + std::abs(from.value)) + a.value * b.error + b.value * a.error;
  }

  Noisy& touch(Index column) {
    if (std::exchange(is_used_[column], 1) == 0) {
      used_.push_back(column);
      if (step_of_[column] >= 0) due_.push(step_of_[column]);
    }
    return work_[column];
  }

  const Rows& matrix_;
  const Rows& terms_;
  std::vector<Pivot> pivots_;
  std::vector<Entries> factors_;  ///< By row: the steps whose rows were subtracted, and how often
  std::vector<Index> step_of_;    ///< By column
  std::vector<Noisy> work_;
  std::vector<char> is_used_;
  std::vector<int> lengths_;
  std::vector<Index> used_;
  std::priority_queue<Index, std::vector<Index>, std::greater<>> due_;
  std::uint64_t random_ = 0;
};

/// Brings the largest entry of each row and column near 1 (Ruiz, 2001). Returns the factors of the rows.
Vector equilibrate(Sparse& matrix, Sparse& terms) {
  constexpr int kSweeps = 8;
  const auto factor = [](double largest) {
    return largest > 0 ? std::ldexp(1.0, -std::ilogb(largest) / 2) : 1;
  };
  Vector scales = Vector::Ones(matrix.rows());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    Vector rows = Vector::Zero(matrix.rows());
    Vector columns = Vector::Zero(matrix.cols());
    for (Index j = 0; j < matrix.cols(); ++j) {
      for (Sparse::InnerIterator entry(matrix, j); entry; ++entry) {
        rows[entry.row()] = std::max(rows[entry.row()], std::abs(entry.value()));
        columns[j] = std::max(columns[j], std::abs(entry.value()));
      }
    }
    rows = rows.unaryExpr(factor);
    columns = columns.unaryExpr(factor);
    for (Sparse* scaled : {&matrix, &terms})
      *scaled = Sparse(rows.asDiagonal() * *scaled * columns.asDiagonal());
    scales.array() *= rows.array();
  }
  return scales;
}

}  // namespace

Rows left_null_space(const Sparse& matrix) {
  return left_null_space(matrix, Sparse(matrix.rows(), matrix.cols()));
}

Rows left_null_space(Sparse matrix, Sparse terms) {
  const Index size = matrix.rows();
  if (size == 0) return {};
  const Vector scales = equilibrate(matrix, terms);
  Sparse identity(size, size);
  identity.setIdentity();
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(Sparse(Sparse(matrix.leftCols(size)).cwiseAbs() + identity), order);

  const Rows rows = matrix;
  const Rows terms_by_rows = terms;
  Elimination elimination(rows, terms_by_rows);
  std::vector<Eigen::Triplet<double>> entries;
  Index count = 0;
  for (const int row : order.indices()) {
    if (elimination.add(row, row) >= 0) continue;
    for (const auto& [other, weight] : elimination.combination(row))
      entries.emplace_back(count, other, weight * scales[other] / scales[row]);
    ++count;
  }
  Rows basis(count, size);
  basis.setFromTriplets(entries.begin(), entries.end());
  return basis;
}

std::vector<Eigen::Index> pivot_columns(const Rows& rows) {
  Elimination elimination(rows, rows);
  std::vector<Index> columns(rows.rows());
  for (Index row = 0; row < rows.rows(); ++row) columns[row] = elimination.add(row, -1);
  return columns;
}

}  // namespace orrery::analysis
