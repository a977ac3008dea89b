#include "backend/ordering.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <vector>

namespace orrery::backend {
namespace {

/// Divisions, roots and the elementary functions, which all shift or divide, make chains too long for the
/// processor to see past.
bool is_slow(const llvm::Instruction* instruction) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
  return instruction->getType()->isVectorTy() &&
         (instruction->getOpcode() == llvm::Instruction::FDiv || instruction->isShift() ||
          (intrinsic != nullptr && intrinsic->getIntrinsicID() == llvm::Intrinsic::sqrt));
}

/// Reorders pure instructions that stand just before `end`. None goes before its operands.
void reorder(std::vector<llvm::Instruction*>& run, llvm::Instruction& end, const PartNumbers& parts) {
  if (std::ranges::any_of(run, is_slow)) return;
  PartNumbers pairs;
  for (const llvm::Instruction* instruction : run) {
    int pair = parts.lookup(instruction) / 2;
    for (const llvm::Value* operand : instruction->operand_values())
      pair = std::max(pair, pairs.lookup(operand));
    pairs[instruction] = pair;
  }
  std::ranges::stable_sort(run, {},
                           [&](const llvm::Instruction* instruction) { return pairs.lookup(instruction); });
  for (llvm::Instruction* instruction : run) instruction->moveBefore(&end);
}

}  // namespace

void order_by_pairs(llvm::Function& function, const PartNumbers& parts) {
  if (parts.empty()) return;
  std::vector<llvm::Instruction*> run;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& next : llvm::make_range(block.getFirstNonPHIIt(), block.end())) {
      if (next.isTerminator() || next.mayReadOrWriteMemory()) {
        reorder(run, next, parts);
        run.clear();
      } else {
        run.push_back(&next);
      }
    }
  }
}

}  // namespace orrery::backend
