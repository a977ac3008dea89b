#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace orrery::backend {

/// Which of the vectors in flight a value belongs to. One that is not listed counts as the first.
using PartNumbers = llvm::DenseMap<const llvm::Value*, int>;

/// Four vectors taken operation by operation need more registers than there are. Plain arithmetic is put in
/// order two vectors at a time instead, and the processor overlaps the pairs by itself.
void order_by_pairs(llvm::Function& function, const PartNumbers& parts);

}  // namespace orrery::backend
