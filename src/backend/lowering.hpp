#pragma once

#include <llvm/IR/Module.h>

#include "backend/vector_code.hpp"

namespace orrery::backend {

/// Makes `code` the body of `target`. `declared` has all the functions that it may call. No optimisation pass
/// needs to follow.
void lower(const VectorCode& code, llvm::Function& target, llvm::ArrayRef<llvm::Function*> declared);

}  // namespace orrery::backend
