#include "backend/lowering.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <bit>
#include <map>

#include "backend/liveness.hpp"
#include "backend/ordering.hpp"

namespace orrery::backend {
namespace {

using ir::kNone;
using ir::Op;
using llvm::Value;
using Kind = Node::Kind;

class Lowering {
 public:
  Lowering(const VectorCode& source, llvm::Function& target, llvm::ArrayRef<llvm::Function*> declared)
      : target_(target),
        declared_(declared),
        entry_(new_block()),
        code_(new_block()),
        values_(source.nodes.size()),
        variables_(source.variables) {
    llvm::BasicBlock* start = code_.GetInsertBlock();
    const Liveness liveness(source);
    PartNumbers parts;
    for (NodeId id = 0; id < std::ssize(source.nodes); ++id) {
      if (!liveness.is_needed(source, id)) continue;
      const Node& node = source.nodes[id];
      values_[id] = lower(node);
      if (node.kind == Kind::Apply && node.part > 1) parts[values_[id]] = node.part;
    }
    code_.CreateRetVoid();
    entry_.CreateBr(start);
    std::erase(variables_, nullptr);
    llvm::DominatorTree dominators(target);
    llvm::PromoteMemToReg(variables_, dominators);
    order_by_pairs(target, parts);
  }

 private:
  static constexpr llvm::Align kAlignment = llvm::Align::Constant<sizeof(double)>();

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(target_.getContext(), "", &target_); }

  llvm::Type* type_of(const Node& node) {
    llvm::Type* whole = node.type == ir::Type::Int ? code_.getInt64Ty() : code_.getInt1Ty();
    llvm::Type* scalar = node.type == ir::Type::Real ? code_.getDoubleTy() : whole;
    return node.width > 1 ? llvm::FixedVectorType::get(scalar, node.width) : scalar;
  }

  llvm::AllocaInst* variable(const Node& node) {
    llvm::AllocaInst*& place = variables_[node.subject];
    if (place != nullptr) return place;
    place = entry_.CreateAlloca(type_of(node));
    entry_.CreateStore(llvm::Constant::getNullValue(type_of(node)), place);
    return place;
  }

  Value* constant(const Node& node) {
    llvm::SmallVector<llvm::Constant*, 8> lanes;
    for (int lane = 0; lane < node.width; ++lane) {
      if (node.type == ir::Type::Real) {
        lanes.push_back(llvm::ConstantFP::get(code_.getDoubleTy(), std::bit_cast<double>(node.subject)));
      } else if (node.type == ir::Type::Bool) {
        lanes.push_back(code_.getInt1((node.subject >> lane & 1) != 0));
      } else {
        lanes.push_back(code_.getInt64(node.subject + (node.kind == Kind::Iota ? lane : 0)));
      }
    }
    return node.width > 1 ? llvm::ConstantVector::get(lanes) : lanes[0];
  }

  /// One broadcast, beside the value itself, serves every use and stays out of loops.
  Value* broadcast(Value* scalar, int width) {
    Value*& splat = splats_[{scalar, width}];
    if (splat != nullptr) return splat;
    llvm::IRBuilder<> beside(code_.GetInsertBlock());
    if (auto* definition = llvm::dyn_cast<llvm::Instruction>(scalar))
      beside.SetInsertPoint(definition->getParent(), std::next(definition->getIterator()));
    return splat = beside.CreateVectorSplat(width, scalar);
  }

  Value* call(void* function, llvm::ArrayRef<Value*> operands) {
    llvm::Type* type = operands[0]->getType();
    auto* signature =
        llvm::FunctionType::get(type, llvm::SmallVector<llvm::Type*>(operands.size(), type), false);
    const auto address = std::bit_cast<std::uint64_t>(function);
    return code_.CreateCall(signature, code_.CreateIntToPtr(code_.getInt64(address), code_.getPtrTy()),
                            operands);
  }

  Value* call_library(const Node& node, llvm::ArrayRef<Value*> operands) {
    void* const scalar = ir::variate_function(node.op);
    if (scalar == nullptr) return call(ir::library_function(node.op, node.width), operands);
    if (node.width == 1) return call(scalar, operands);
    Value* result = operands[0];
    for (int lane = 0; lane < node.width; ++lane) {
      llvm::SmallVector<Value*, 3> numbers;
      for (Value* operand : operands) numbers.push_back(code_.CreateExtractElement(operand, lane));
      result = code_.CreateInsertElement(result, call(scalar, numbers), lane);
    }
    return result;
  }

  Value* apply(const Node& node, llvm::ArrayRef<Value*> in) {
    namespace intrinsic = llvm::Intrinsic;
    llvm::Type* type = in[0]->getType();
    switch (node.op) {
      case Op::Add: return code_.CreateFAdd(in[0], in[1]);
      case Op::Subtract: return code_.CreateFSub(in[0], in[1]);
      case Op::Multiply: return code_.CreateFMul(in[0], in[1]);
      case Op::Divide: return code_.CreateFDiv(in[0], in[1]);
      case Op::Fma: return code_.CreateIntrinsic(intrinsic::fma, type, in);
      case Op::Negate: return code_.CreateFNeg(in[0]);
      case Op::Abs: return code_.CreateIntrinsic(intrinsic::fabs, type, in);
      case Op::CopySign: return code_.CreateIntrinsic(intrinsic::copysign, type, in);
      case Op::Min: return code_.CreateSelect(code_.CreateFCmpOLT(in[0], in[1]), in[0], in[1]);
      case Op::Max: return code_.CreateSelect(code_.CreateFCmpOGT(in[0], in[1]), in[0], in[1]);
      case Op::Sqrt: return code_.CreateIntrinsic(intrinsic::sqrt, type, in);
      case Op::Floor: return code_.CreateIntrinsic(intrinsic::floor, type, in);
      case Op::Less: return code_.CreateFCmpOLT(in[0], in[1]);
      case Op::LessEqual: return code_.CreateFCmpOLE(in[0], in[1]);
      case Op::Equal: return code_.CreateFCmpOEQ(in[0], in[1]);
      case Op::And:
      case Op::BitAnd: return code_.CreateAnd(in[0], in[1]);
      case Op::Or:
      case Op::BitOr: return code_.CreateOr(in[0], in[1]);
      case Op::BitXor: return code_.CreateXor(in[0], in[1]);
      case Op::Not: return code_.CreateNot(in[0]);
      case Op::Select: return code_.CreateSelect(in[0], in[1], in[2]);
      case Op::IntAdd: return code_.CreateAdd(in[0], in[1]);
      case Op::IntTimes: return code_.CreateMul(in[0], in[1]);
      case Op::IntMin: return code_.CreateBinaryIntrinsic(intrinsic::umin, in[0], in[1]);
      case Op::IntLess: return code_.CreateICmpULT(in[0], in[1]);
      case Op::ShiftUp: return code_.CreateShl(in[0], in[1]);
      case Op::ShiftDown: return code_.CreateLShr(in[0], in[1]);
      case Op::Bits:
      case Op::FromBits: return code_.CreateBitCast(in[0], type_of(node));
      default: return call_library(node, in);
    }
  }

  Value* lane_bits(Value* mask) {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(mask->getType());
    return vector != nullptr ? code_.CreateBitCast(mask, code_.getIntNTy(vector->getNumElements())) : mask;
  }

  Value* any(Value* mask) {
    return mask->getType()->isVectorTy() ? code_.CreateIsNotNull(lane_bits(mask)) : mask;
  }

  Value* access(const Node& node, llvm::ArrayRef<Value*> in) {
    Value* mask = node.mask != kNone ? values_[node.mask] : nullptr;
    const bool is_run = node.kind == Kind::Load || node.kind == Kind::Store;
    Value* address =
        code_.CreateGEP(code_.getDoubleTy(), in[0], is_run ? code_.getInt64(node.subject) : in[1]);
    if (node.kind == Kind::Scatter) return code_.CreateMaskedScatter(in[2], address, kAlignment, mask);
    if (node.kind == Kind::Store && mask != nullptr)
      return code_.CreateMaskedStore(in[1], address, kAlignment, mask);
    if (node.kind == Kind::Store) return code_.CreateAlignedStore(in[1], address, kAlignment);
    llvm::Type* type = type_of(node);
    Value* zero = llvm::Constant::getNullValue(type);
    if (node.kind == Kind::Gather) return code_.CreateMaskedGather(type, address, kAlignment, mask, zero);
    if (mask != nullptr) return code_.CreateMaskedLoad(type, address, kAlignment, mask, zero);
    return code_.CreateAlignedLoad(type, address, kAlignment);
  }

  void branch(const Node& node, llvm::ArrayRef<Value*> in) {
    if (node.kind == Kind::EndIf) {
      code_.CreateBr(open_.back());
      open_.back()->moveAfter(code_.GetInsertBlock());
      return code_.SetInsertPoint(open_.pop_back_val());
    }
    llvm::BasicBlock* next = new_block();
    if (node.kind == Kind::If) {
      llvm::MDNode* odds =
          node.subject != 0 ? llvm::MDBuilder(code_.getContext()).createBranchWeights(1, 1 << 20) : nullptr;
      code_.CreateCondBr(any(in[0]), next, open_.emplace_back(new_block()), odds);
    } else if (node.kind == Kind::Loop) {
      code_.CreateBr(open_.emplace_back(next));
    } else {
      code_.CreateCondBr(any(in[0]), open_.pop_back_val(), next);
    }
    code_.SetInsertPoint(next);
  }

  Value* lower(const Node& node) {
    llvm::SmallVector<Value*, 3> in;
    for (const NodeId operand : node.operands) {
      if (operand != kNone) in.push_back(values_[operand]);
    }
    llvm::PointerType* pointer = code_.getPtrTy();
    switch (node.kind) {
      case Kind::Constant:
      case Kind::Iota: return constant(node);
      case Kind::Buffer:
        return entry_.CreateLoad(pointer,
                                 entry_.CreateConstGEP1_64(pointer, target_.getArg(0), node.subject));
      case Kind::Apply: return apply(node, in);
      case Kind::Broadcast: return broadcast(in[0], node.width);
      case Kind::First: return code_.CreateExtractElement(in[0], std::uint64_t{0});
      case Kind::Count:
        return code_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop,
                                          code_.CreateZExt(lane_bits(in[0]), type_of(node)));
      case Kind::Align:
        return code_.CreateShuffleVector(in[0], in[1],
                                         llvm::createSequentialMask(node.subject, node.width, 0));
      case Kind::Element: return code_.CreateGEP(code_.getDoubleTy(), in[0], in[1]);
      case Kind::Get: return code_.CreateLoad(type_of(node), variable(node));
      case Kind::Set: return code_.CreateStore(in[0], variable(node));
      case Kind::Load:
      case Kind::Gather:
      case Kind::Store:
      case Kind::Scatter: return access(node, in);
      case Kind::Call: return code_.CreateCall(declared_[node.subject], {target_.getArg(0)});
      case Kind::CallBack:
        return code_.CreateCall(llvm::FunctionType::get(code_.getVoidTy(), {pointer}, false),
                                code_.CreateLoad(pointer, in[0]), in);
      case Kind::If:
      case Kind::EndIf:
      case Kind::Loop:
      case Kind::EndLoop: branch(node, in);
    }
    return nullptr;
  }

  llvm::Function& target_;
  llvm::ArrayRef<llvm::Function*> declared_;
  llvm::IRBuilder<> entry_;  ///< For what is done once, before all else
  llvm::IRBuilder<> code_;
  std::vector<Value*> values_;
  std::vector<llvm::AllocaInst*> variables_;
  std::map<std::pair<Value*, int>, Value*> splats_;
  llvm::SmallVector<llvm::BasicBlock*> open_;  ///< The block after each If, and the first of each Loop
};

}  // namespace

void lower(const VectorCode& code, llvm::Function& target, llvm::ArrayRef<llvm::Function*> declared) {
  const Lowering lowering(code, target, declared);
}

}  // namespace orrery::backend
