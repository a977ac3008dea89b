#pragma once

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <vector>

namespace orrery::backend {

/// Builds an LLVM function from structured branches, loops and variables.
class ControlFlow {
 protected:
  using Value = llvm::Value;

  explicit ControlFlow(llvm::Function& target)
      : target_(target), code_(target.getContext()), entry_(new_block()), start_(new_block()) {
    code_.SetInsertPoint(start_);
  }

  /// Ends the function, and turns its variables into SSA values.
  void finish() {
    code_.CreateRetVoid();
    entry_.CreateBr(start_);
    llvm::DominatorTree dominators(target_);
    llvm::PromoteMemToReg(variables_, dominators);
  }

  llvm::AllocaInst* new_variable(llvm::Type* type) {
    variables_.push_back(entry_.CreateAlloca(type));
    entry_.CreateStore(llvm::Constant::getNullValue(type), variables_.back());
    return variables_.back();
  }

  Value* read(llvm::AllocaInst* variable) { return code_.CreateLoad(variable->getAllocatedType(), variable); }

  template <class Body>
  void only_if(Value* condition, Body body) {
    llvm::BasicBlock* inside = new_block();
    llvm::BasicBlock* after = new_block();
    code_.CreateCondBr(condition, inside, after);
    code_.SetInsertPoint(inside);
    body();
    code_.CreateBr(after);
    after->moveAfter(code_.GetInsertBlock());
    code_.SetInsertPoint(after);
  }

  /// Repeats `body` while it returns true.
  template <class Body>
  void loop(Body body) {
    llvm::BasicBlock* start = new_block();
    code_.CreateBr(start);
    code_.SetInsertPoint(start);
    Value* again = body();
    llvm::BasicBlock* after = new_block();
    code_.CreateCondBr(again, start, after);
    code_.SetInsertPoint(after);
  }

  /// At least one pass.
  template <class Body>
  void range_loop(Value* begin, Value* end, std::int64_t stride, Body body) {
    llvm::AllocaInst* counter = new_variable(code_.getInt64Ty());
    code_.CreateStore(begin, counter);
    loop([&] {
      Value* current = read(counter);
      body(current);
      Value* next = code_.CreateAdd(current, code_.getInt64(stride));
      code_.CreateStore(next, counter);
      return code_.CreateICmpSLT(next, end);
    });
  }

  template <class Body>
  void counted_loop(std::int64_t first, std::int64_t stride, std::int64_t passes, Body body) {
    if (passes == 1) return body(code_.getInt64(first));
    range_loop(code_.getInt64(first), code_.getInt64(first + stride * passes), stride, body);
  }

  llvm::Function& target_;
  llvm::IRBuilder<> code_;
  llvm::IRBuilder<> entry_;  ///< For what is done once, before all else

 private:
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(target_.getContext(), "", &target_); }

  llvm::BasicBlock* start_;
  std::vector<llvm::AllocaInst*> variables_;
};

}  // namespace orrery::backend
