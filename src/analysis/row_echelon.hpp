#pragma once

#include <vector>

#include "analysis/linearisation.hpp"

namespace orrery::analysis {

using Rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// The rows of a basis of all w with w'M = 0, to within the rounding of M's entries. M starts with a square
/// block, such as a Jacobian, and may have more columns.
Rows left_null_space(const Sparse& matrix);
/// The same, where each entry is a sum of terms whose magnitudes add up to that of `terms`.
Rows left_null_space(Sparse matrix, Sparse terms);

/// For each of some independent rows, the column of its pivot under Gaussian elimination, or -1.
std::vector<Eigen::Index> pivot_columns(const Rows& rows);

}  // namespace orrery::analysis
