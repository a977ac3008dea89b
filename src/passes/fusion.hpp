#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Forces between all pairs are written as matrices, which products then sum. This puts each matrix's formula
/// into those products (forward substitution), so that the stages of a step store no matrix. The matrices
/// keep their equations, for whoever else reads them.
void fuse_matrices(Model& model);

}  // namespace orrery::passes
