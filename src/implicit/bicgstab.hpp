#pragma once

#include <span>

#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {

/// Solves with I - gamma J by van der Vorst's BiCGSTAB, which needs only products with J. On a mildly stiff
/// grid that is far quicker than factors, which fill in. Libraries' versions stop on the 2-norm of the
/// residual, which suits neither our error control nor large grids; docs/numerics.md has the figures.
class Bicgstab {
 public:
  struct Problem {
    double t;
    const double* y;  ///< Where J is taken
    double gamma;
    const double* weights;  ///< The inverse of each state's tolerance
    int most_products;
    NewtonMatrix* preconditioner =
        nullptr;  ///< Its `cycle`, on the right, so that the residual is the true one
  };

  explicit Bicgstab(OdeSystem& system);

  /// In place. Returns the number of products, which is above the most allowed if it has failed.
  int solve(const Problem& problem, std::span<double> x);

 private:
  OdeSystem& system_;
  // The first four are directions, whose extra element for t stays 0.
  ir::Memory cycled_search_;
  ir::Memory cycled_residual_;
  ir::Memory search_;
  ir::Memory residual_;
  ir::Memory shadow_;
  ir::Memory search_product_;
  ir::Memory residual_product_;
  ir::Memory rates_;
};

}  // namespace orrery::implicit
