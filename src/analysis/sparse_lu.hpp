#pragma once

#include <memory>

#include "analysis/linearisation.hpp"

namespace orrery::analysis {

/// Solves with a square matrix. Its rows are scaled first, so that units do not choose the pivots.
class SparseLu {
 public:
  /// `sizes` are the magnitudes of the unknowns, or 0 where that is not known.
  SparseLu(const Sparse& matrix, const Vector& sizes);
  ~SparseLu();

  [[nodiscard]] bool is_singular() const { return factors_ == nullptr; }
  [[nodiscard]] Vector solve_roughly(const Vector& right) const;
  /// With a step of iterative refinement (Skeel, 1980).
  [[nodiscard]] Vector solve(const Vector& right) const;

 private:
  struct Factors;

  Vector row_scales_;
  Sparse scaled_;
  std::unique_ptr<Factors> factors_;
};

}  // namespace orrery::analysis
