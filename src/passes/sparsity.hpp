#pragma once

#include <vector>

#include "passes/differentiate.hpp"

namespace orrery::passes {

/// Where the Jacobian of the rates with respect to the states may be nonzero, by compressed columns. The
/// diagonal is always included.
struct Sparsity {
  /// A row with more entries is dense. It would need a colour for each, so it is left out.
  static constexpr std::size_t kLongestRow = 100;

  Sparsity(const Model& model, const TangentSlice& pass);

  std::vector<int> column_starts;
  std::vector<int> rows;
  std::vector<char> is_dense_row;
  /// The columns of one colour share no row, so that one tangent gives them all.
  std::vector<std::vector<int>> colours;

  [[nodiscard]] bool is_complete() const;
};

}  // namespace orrery::passes
