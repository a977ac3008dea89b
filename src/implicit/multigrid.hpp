#pragma once

#include <span>
#include <vector>

#include "passes/sparsity.hpp"

namespace orrery::implicit {

/// An approximate inverse of I - gamma J for diffusion on a grid, at a cost in proportion to its cells:
/// algebraic multigrid by pairwise aggregation (Notay, 2010), with a V-cycle of Gauss-Seidel sweeps.
class Multigrid {
 public:
  /// `fields` numbers the array that each state belongs to. Only states of one array, and so of one unit, are
  /// put together.
  Multigrid(const passes::Sparsity& pattern, std::span<const double> jacobian, std::vector<int> fields);
  Multigrid(const Multigrid&) = delete;
  Multigrid& operator=(const Multigrid&) = delete;
  ~Multigrid();

  void set_gamma(double gamma);
  void cycle(const double* right_side, double* solution);

 private:
  struct Level;

  void descend(std::size_t depth, const double* b, double* x);

  std::vector<Level> levels_;
  double gamma_ = 0;
};

}  // namespace orrery::implicit
