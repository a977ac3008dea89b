#include "backend/vector_operations.hpp"

#include <llvm/IR/MDBuilder.h>

#include <bit>

#include "ir/arithmetic.hpp"
#include "ir/elementary.hpp"

namespace orrery::backend {
namespace {

using ir::Op;
using llvm::Value;
using Code = llvm::IRBuilder<>;

int width_of(const Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector != nullptr ? static_cast<int>(vector->getNumElements()) : 1;
}

Value* call(Code& code, void* function, llvm::ArrayRef<Value*> operands) {
  llvm::Type* type = operands[0]->getType();
  auto* signature =
      llvm::FunctionType::get(type, llvm::SmallVector<llvm::Type*>(operands.size(), type), false);
  const auto address = std::bit_cast<std::uint64_t>(function);
  return code.CreateCall(signature, code.CreateIntToPtr(code.getInt64(address), code.getPtrTy()), operands);
}

Value* call_library(Code& code, Op op, llvm::ArrayRef<Value*> operands) {
  const int width = width_of(operands[0]);
  void* const scalar = ir::variate_function(op);
  if (scalar == nullptr) return call(code, ir::library_function(op, width), operands);
  if (!operands[0]->getType()->isVectorTy()) return call(code, scalar, operands);
  Value* result = operands[0];
  for (int lane = 0; lane < width; ++lane) {
    llvm::SmallVector<Value*, 3> numbers;
    for (Value* operand : operands) numbers.push_back(code.CreateExtractElement(operand, lane));
    result = code.CreateInsertElement(result, call(code, scalar, numbers), lane);
  }
  return result;
}

Value* emit_part(Code& code, Op op, llvm::ArrayRef<Value*> in) {
  namespace intrinsic = llvm::Intrinsic;
  llvm::Type* type = in[0]->getType();
  switch (op) {
    case Op::Add: return code.CreateFAdd(in[0], in[1]);
    case Op::Subtract: return code.CreateFSub(in[0], in[1]);
    case Op::Multiply: return code.CreateFMul(in[0], in[1]);
    case Op::Divide: return code.CreateFDiv(in[0], in[1]);
    case Op::Fma: return code.CreateIntrinsic(intrinsic::fma, type, in);
    case Op::Negate: return code.CreateFNeg(in[0]);
    case Op::Abs: return code.CreateIntrinsic(intrinsic::fabs, type, in);
    case Op::CopySign: return code.CreateIntrinsic(intrinsic::copysign, type, in);
    case Op::Min: return code.CreateSelect(code.CreateFCmpOLT(in[0], in[1]), in[0], in[1]);
    case Op::Max: return code.CreateSelect(code.CreateFCmpOGT(in[0], in[1]), in[0], in[1]);
    case Op::Sqrt: return code.CreateIntrinsic(intrinsic::sqrt, type, in);
    case Op::Floor: return code.CreateIntrinsic(intrinsic::floor, type, in);
    case Op::Less: return code.CreateFCmpOLT(in[0], in[1]);
    case Op::LessEqual: return code.CreateFCmpOLE(in[0], in[1]);
    case Op::Equal: return code.CreateFCmpOEQ(in[0], in[1]);
    case Op::And:
    case Op::BitAnd: return code.CreateAnd(in[0], in[1]);
    case Op::Or:
    case Op::BitOr: return code.CreateOr(in[0], in[1]);
    case Op::BitXor: return code.CreateXor(in[0], in[1]);
    case Op::Not: return code.CreateNot(in[0]);
    case Op::Select: return code.CreateSelect(in[0], in[1], in[2]);
    case Op::IntAdd: return code.CreateAdd(in[0], in[1]);
    case Op::IntTimes: return code.CreateMul(in[0], in[1]);
    case Op::IntMin: return code.CreateBinaryIntrinsic(intrinsic::umin, in[0], in[1]);
    case Op::IntLess: return code.CreateICmpULT(in[0], in[1]);
    case Op::ShiftUp: return code.CreateShl(in[0], in[1]);
    case Op::ShiftDown: return code.CreateLShr(in[0], in[1]);
    case Op::Bits: return code.CreateBitCast(in[0], type->getWithNewType(code.getInt64Ty()));
    case Op::FromBits: return code.CreateBitCast(in[0], type->getWithNewType(code.getDoubleTy()));
    default: return call_library(code, op, in);
  }
}

Parts emit_each_part(Code& code, Op op, llvm::ArrayRef<Parts> operands) {
  Parts result;
  for (std::size_t part = 0; part < operands[0].size(); ++part) {
    llvm::SmallVector<Value*, 3> inputs;
    for (const Parts& operand : operands) inputs.push_back(operand[part]);
    result.push_back(emit_part(code, op, inputs));
  }
  return result;
}

/// Lets the formulas of ir/elementary.hpp emit code. Without parts it is a constant.
struct Formula : ir::Arithmetic<Formula> {
  Formula(double number) : raw(std::bit_cast<ir::Int>(number)) {}  // NOLINT(google-explicit-constructor)
  Formula(Code& code, Parts parts) : code(&code), parts(std::move(parts)) {}

  static Formula integer(ir::Int value) {
    Formula constant(std::bit_cast<double>(value));
    constant.is_integer = true;
    return constant;
  }

  template <Op op, class... Formulas>
  static Formula apply(const Formulas&... operands) {
    return emit(op, {&operands...});
  }

  static Formula emit(Op op, std::initializer_list<const Formula*> operands) {
    const auto* const model =
        std::ranges::find_if(operands, [](const Formula* f) { return f->code != nullptr; });
    // The formulas apply nothing else to constants alone.
    if (model == operands.end()) return integer((*operands.begin())->raw);
    llvm::SmallVector<Parts, 3> inputs;
    for (const Formula* operand : operands) inputs.push_back(operand->shaped_like(**model));
    return {*(*model)->code, emit_each_part(*(*model)->code, op, inputs)};
  }

  [[nodiscard]] Parts shaped_like(const Formula& model) const {
    if (code != nullptr) return parts;
    llvm::Type* shape = model.parts[0]->getType();
    Value* constant = is_integer
                          ? llvm::ConstantInt::get(shape->getWithNewType(model.code->getInt64Ty()), raw)
                          : llvm::ConstantFP::get(shape->getWithNewType(model.code->getDoubleTy()),
                                                  std::bit_cast<double>(raw));
    return Parts(model.parts.size(), constant);
  }

  Code* code = nullptr;
  Parts parts;
  ir::Int raw = 0;
  bool is_integer = false;
};

/// Replaces the lanes of `result` whose argument is unusual, on a path that is kept out of the way.
Parts mend_unusual(Code& code, Op op, llvm::ArrayRef<Parts> operands, const Parts& unusual,
                   const Parts& result) {
  llvm::BasicBlock* usual = code.GetInsertBlock();
  auto* rare = llvm::BasicBlock::Create(code.getContext(), "", usual->getParent());
  auto* join = llvm::BasicBlock::Create(code.getContext(), "", usual->getParent());
  code.CreateCondBr(emit_any(code, unusual), rare, join,
                    llvm::MDBuilder(code.getContext()).createBranchWeights(1, 1 << 20));
  code.SetInsertPoint(rare);
  const Parts mended =
      emit_each_part(code, Op::Select, {unusual, emit_each_part(code, op, operands), result});
  code.CreateBr(join);
  code.SetInsertPoint(join);
  Parts merged;
  for (std::size_t part = 0; part < result.size(); ++part) {
    llvm::PHINode* phi = code.CreatePHI(result[part]->getType(), 2);
    phi->addIncoming(result[part], usual);
    phi->addIncoming(mended[part], rare);
    merged.push_back(phi);
  }
  return merged;
}

template <Op op, class... Operands>
Parts emit_expanded(Code& code, const Operands&... operands) {
  Parts result = ir::elementary::expand<op>(Formula(code, operands)...).parts;
  if constexpr (ir::elementary::kHasUnusualArguments<op>) {
    return mend_unusual(code, op, {operands...},
                        ir::elementary::is_unusual<op>(Formula(code, operands)...).parts, result);
  }
  return result;
}

}  // namespace

Parts emit_operation(Code& code, Op op, llvm::ArrayRef<Parts> operands) {
#define ORRERY_EXPAND(name, ...) \
  case Op::name: return emit_expanded<Op::name>(code, operands[0]);
  switch (op) {
    ORRERY_EXPANDED_FUNCTIONS(ORRERY_EXPAND)
    case Op::Pow: return emit_expanded<Op::Pow>(code, operands[0], operands[1]);
    default: return emit_each_part(code, op, operands);
  }
}

Value* emit_any(Code& code, const Parts& conditions) {
  Value* merged = conditions[0];
  for (Value* part : llvm::drop_begin(conditions)) merged = code.CreateOr(merged, part);
  if (!merged->getType()->isVectorTy()) return merged;
  return code.CreateIsNotNull(code.CreateBitCast(merged, code.getIntNTy(width_of(merged))));
}

}  // namespace orrery::backend
