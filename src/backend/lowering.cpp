#include "backend/lowering.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <bit>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "backend/control_flow.hpp"
#include "backend/lane_plan.hpp"
#include "backend/ordering.hpp"
#include "backend/vector_operations.hpp"

namespace orrery::backend {
namespace {

using ir::Instruction;
using ir::kNone;
using llvm::Value;
using Kind = Instruction::Kind;

class Lowering : ControlFlow {
 public:
  Lowering(const ir::Function& function, llvm::Function& target, llvm::ArrayRef<llvm::Function*> declared,
           int widest)
      : ControlFlow(target),
        function_(function),
        declared_(declared),
        widest_(widest),
        values_(function.instructions.size()) {
    lower_region(0);
    finish();
    order_by_pairs(target, part_of_);
  }

 private:
  static constexpr llvm::Align kAlignment = llvm::Align::Constant<sizeof(double)>();

  llvm::Type* type_of(ir::Type type, bool varying) {
    llvm::Type* whole = type == ir::Type::Int ? code_.getInt64Ty() : code_.getInt1Ty();
    llvm::Type* scalar = type == ir::Type::Real ? code_.getDoubleTy() : whole;
    return varying ? llvm::FixedVectorType::get(scalar, width_) : scalar;
  }

  llvm::AllocaInst* local(std::int64_t id, int part) {
    const ir::LocalType type = function_.locals[id];
    llvm::AllocaInst*& variable = locals_[{id, part}];
    if (variable == nullptr) variable = new_variable(type_of(type.type, type.varying));
    return variable;
  }

  Value* element(const Instruction& instruction, Value* index) {
    Value*& buffer = buffers_[instruction.subject];
    if (buffer == nullptr) {
      buffer = entry_.CreateLoad(
          code_.getPtrTy(),
          entry_.CreateConstGEP1_64(code_.getPtrTy(), target_.getArg(0), instruction.subject));
    }
    return code_.CreateGEP(code_.getDoubleTy(), buffer, index);
  }

  void lower_call_back(const Instruction& instruction) {
    Value* callback = element(instruction, code_.getInt64(0));
    code_.CreateCall(llvm::FunctionType::get(code_.getVoidTy(), {code_.getPtrTy()}, false),
                     code_.CreateLoad(code_.getPtrTy(), callback), {callback});
  }

  template <class Make>
  Parts each_part(bool varying, Make make) {
    Parts parts;
    for (int part = 0; part < (varying ? stretch_.parts : 1); ++part) parts.push_back(make(part));
    return parts;
  }

  /// A value, spread over the lanes if they need it.
  Parts operand(int id, bool as_lanes) {
    if (!as_lanes || function_.instructions[id].varying) return values_[id];
    // One broadcast, beside the value itself, serves every use and stays out of loops.
    Value*& splat = splats_[{scalar(id), width_}];
    if (splat == nullptr) {
      llvm::IRBuilder<> beside(code_.GetInsertBlock());
      if (auto* definition = llvm::dyn_cast<llvm::Instruction>(scalar(id))) {
        llvm::BasicBlock* block = definition->getParent();
        beside.SetInsertPoint(block, llvm::isa<llvm::PHINode>(definition)
                                         ? block->getFirstInsertionPt()
                                         : std::next(definition->getIterator()));
      }
      splat = beside.CreateVectorSplat(width_, scalar(id));
    }
    return Parts(stretch_.parts, splat);
  }

  Value* scalar(int id) { return values_[id][0]; }

  Value* lane_numbers(int part) {
    llvm::SmallVector<std::uint64_t> offsets(width_);
    std::iota(offsets.begin(), offsets.end(), part * width_);
    return code_.CreateAdd(code_.CreateVectorSplat(width_, position_),
                           llvm::ConstantDataVector::get(target_.getContext(), offsets));
  }

  /// The lanes of a part that an instruction acts on, or null for all.
  Value* mask_of(const Instruction& instruction, int part) {
    Value* mask = instruction.mask != kNone ? operand(instruction.mask, true)[part] : nullptr;
    if (!stretch_.ragged) return mask;
    const bool is_shifted = instruction.kind == Kind::LoadRun;
    const auto bound = [&](std::int64_t lane) {
      return llvm::ConstantInt::get(type_of(ir::Type::Int, true), lane, true);
    };
    Value* lanes = lane_numbers(part);
    Value* inside = code_.CreateICmpSLT(lanes, bound(is_shifted ? instruction.end : lane_count_));
    if (instruction.begin > 0)
      inside = code_.CreateAnd(inside, code_.CreateICmpSGE(lanes, bound(instruction.begin)));
    const auto* known = llvm::dyn_cast<llvm::Constant>(inside);
    if (known != nullptr && known->isAllOnesValue()) return mask;
    return mask != nullptr ? code_.CreateAnd(mask, inside) : inside;
  }

  /// A vector as wide as a cache line costs two loads unless it starts on one. A stencil's neighbours are
  /// cheaper to cut from whole lines, which they share. Buffers start on a line, so that reads nothing
  /// unmapped.
  int shift_within_line(const Instruction& load) {
    constexpr int kLine = 8;
    const auto* offset = llvm::dyn_cast<llvm::ConstantInt>(scalar(load.operands[0]));
    const bool is_neighbour = load.begin > 0 || load.end < lane_count_;
    return offset != nullptr && is_neighbour && width_ == kLine
               ? static_cast<int>(offset->getZExtValue() % kLine)
               : 0;
  }

  Value* run_address(const Instruction& instruction, int part, int distance = 0) {
    // Constant offsets go last, where they fold into the addressing mode.
    Value* offset = scalar(instruction.operands[0]);
    const bool is_fixed = llvm::isa<llvm::Constant>(offset);
    Value* start = code_.CreateGEP(code_.getDoubleTy(), element(instruction, is_fixed ? position_ : offset),
                                   is_fixed ? offset : position_);
    return code_.CreateConstGEP1_64(code_.getDoubleTy(), start, std::int64_t{part} * width_ + distance);
  }

  Value* lower_load(const Instruction& instruction, int part) {
    llvm::Type* type = type_of(ir::Type::Real, instruction.varying);
    Value* zero = llvm::Constant::getNullValue(type);
    if (!stretch_.ragged && is_edge_load(instruction, lane_count_)) return zero;
    Value* mask = instruction.varying ? mask_of(instruction, part) : nullptr;
    const bool is_run = instruction.kind == Kind::LoadRun;
    Value* address = is_run ? run_address(instruction, part)
                            : element(instruction, values_[instruction.operands[0]][part]);
    if (instruction.varying && !is_run)
      return code_.CreateMaskedGather(type, address, kAlignment, mask, zero);
    if (mask != nullptr) return code_.CreateMaskedLoad(type, address, kAlignment, mask, zero);
    if (const int shift = is_run ? shift_within_line(instruction) : 0) {
      const auto line = [&](int distance) {
        return code_.CreateAlignedLoad(type, run_address(instruction, part, distance - shift), kAlignment);
      };
      return code_.CreateShuffleVector(line(0), line(width_), llvm::createSequentialMask(shift, width_, 0));
    }
    return code_.CreateAlignedLoad(type, address, kAlignment);
  }

  Value* lower_store(const Instruction& instruction, int part) {
    Value* value = operand(instruction.operands[1], instruction.varying)[part];
    Value* mask = instruction.varying ? mask_of(instruction, part) : nullptr;
    const bool is_run = instruction.kind == Kind::StoreRun;
    Value* address = is_run ? run_address(instruction, part)
                            : element(instruction, values_[instruction.operands[0]][part]);
    if (instruction.varying && !is_run) return code_.CreateMaskedScatter(value, address, kAlignment, mask);
    if (mask != nullptr) return code_.CreateMaskedStore(value, address, kAlignment, mask);
    return code_.CreateAlignedStore(value, address, kAlignment);
  }

  Value* lower_set(const Instruction& instruction, int part) {
    llvm::AllocaInst* variable = local(instruction.subject, part);
    Value* value = operand(instruction.operands[0], instruction.varying)[part];
    if (instruction.mask != kNone)
      value = code_.CreateSelect(operand(instruction.mask, true)[part], value, read(variable));
    return code_.CreateStore(value, variable);
  }

  Value* combine(ir::Op op, Value* a, Value* b) { return emit_operation(code_, op, {Parts{a}, Parts{b}})[0]; }

  Value* lower_reduce(int id, const Instruction& instruction, int part) {
    const auto& partials = partials_[id];
    llvm::AllocaInst* partial = partials[part % partials.size()];
    Value* before = read(partial);
    Value* after = combine(instruction.op, operand(instruction.operands[0], true)[part], before);
    Value* mask = mask_of(instruction, part);
    return code_.CreateStore(mask != nullptr ? code_.CreateSelect(mask, after, before) : after, partial);
  }

  /// The operand of Any or Share, false in the lanes past the end.
  Parts conditions(const Instruction& instruction) {
    return each_part(true, [&](int part) {
      Value* mask = mask_of(instruction, part);
      Value* condition = values_[instruction.operands[0]][part];
      return mask != nullptr ? code_.CreateAnd(mask, condition) : condition;
    });
  }

  Value* lower_share(const Instruction& instruction) {
    Value* count = code_.getInt32(0);
    for (Value* part : conditions(instruction)) {
      Value* bits = code_.CreateZExt(code_.CreateBitCast(part, code_.getIntNTy(width_)), code_.getInt32Ty());
      count = code_.CreateAdd(count, code_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits));
    }
    return code_.CreateFMul(code_.CreateSIToFP(count, code_.getDoubleTy()),
                            llvm::ConstantFP::get(code_.getDoubleTy(), 1.0 / (stretch_.parts * width_)));
  }

  Parts lower_apply(const Instruction& instruction) {
    if (const auto lanes = lanes_that_pass(function_, instruction)) {
      const std::int64_t end = stretch_.begin + stretch_.groups * stretch_.parts * width_;
      if (lanes->first <= stretch_.begin && end <= lanes->second)
        return Parts(stretch_.parts, llvm::ConstantInt::getTrue(type_of(ir::Type::Bool, true)));
    }
    llvm::SmallVector<Parts, 3> operands;
    instruction.for_each_input([&](int input) { operands.push_back(operand(input, instruction.varying)); });
    Parts result = emit_operation(code_, instruction.op, operands);
    for (int part = 2; part < std::ssize(result); ++part) part_of_[result[part]] = part;
    return result;
  }

  Value* lower_constant(const Instruction& instruction) {
    llvm::Type* type = type_of(instruction.type, false);
    if (instruction.type == ir::Type::Real)
      return llvm::ConstantFP::get(type, std::bit_cast<double>(instruction.subject));
    return llvm::ConstantInt::get(type, instruction.subject, true);
  }

  Parts lower_instruction(int id, const Instruction& instruction) {
    const bool varying = instruction.varying;
    switch (instruction.kind) {
      case Kind::Constant: return {lower_constant(instruction)};
      case Kind::Apply: return lower_apply(instruction);
      case Kind::Get:
        return each_part(varying, [&](int part) { return read(local(instruction.subject, part)); });
      case Kind::Set: return each_part(varying, [&](int part) { return lower_set(instruction, part); });
      case Kind::Load:
      case Kind::LoadRun: return each_part(varying, [&](int part) { return lower_load(instruction, part); });
      case Kind::Store:
      case Kind::StoreRun:
        return each_part(varying, [&](int part) { return lower_store(instruction, part); });
      case Kind::Reduce:
        return each_part(true, [&](int part) { return lower_reduce(id, instruction, part); });
      case Kind::Any: return {emit_any(code_, conditions(instruction))};
      case Kind::Share: return {lower_share(instruction)};
      case Kind::First:
        return {code_.CreateExtractElement(scalar(instruction.operands[0]), std::uint64_t{0})};
      case Kind::Call: code_.CreateCall(declared_[instruction.subject], {target_.getArg(0)}); break;
      case Kind::CallBack: lower_call_back(instruction); break;
      case Kind::If: only_if(scalar(instruction.operands[0]), [&] { lower_region(instruction.body); }); break;
      case Kind::Repeat: lower_repeat(instruction); break;
      case Kind::For: lower_for(id, instruction); break;
      case Kind::Lanes: lower_lanes(id); break;
    }
    return {};
  }

  void lower_region(int region) {
    const std::span<const int> ids = function_.regions[region];
    for (std::size_t next = 0; next < ids.size();) {
      const Wave wave = find_wave(function_, ids.subspan(next));
      if (wave.instructions > 0) {
        lower_wave(ids.subspan(next, wave.instructions), wave.lag);
      } else {
        values_[ids[next]] = lower_instruction(ids[next], function_.instructions[ids[next]]);
      }
      next += std::max<std::size_t>(wave.instructions, 1);
    }
  }

  void lower_repeat(const Instruction& instruction) {
    loop([&] {
      lower_region(instruction.body);
      return scalar(instruction.operands[0]);
    });
  }

  void lower_for(int id, const Instruction& instruction) {
    counted_loop(0, 1, instruction.end, [&](Value* counter) {
      values_[id] = {counter};
      lower_region(instruction.body);
    });
  }

  template <class Visit>
  void for_each_reduction(int loop, Visit visit) {
    function_.walk(function_.instructions[loop].body, [&](int id, const Instruction& instruction) {
      if (instruction.kind == Kind::Reduce) visit(id);
    });
  }

  LanePlan start_lanes(int id) {
    LanePlan plan = plan_lanes(function_, function_.instructions[id], widest_);
    width_ = plan.width;
    lane_count_ = function_.instructions[id].end;
    for_each_reduction(id, [&](int reduction) { start_reduction(reduction); });
    return plan;
  }

  void finish_lanes(int id) {
    for_each_reduction(id, [&](int reduction) { finish_reduction(reduction); });
  }

  void lower_group(int id, const Stretch& stretch, Value* position) {
    stretch_ = stretch;
    position_ = position;
    bool reads_lane = false;
    function_.walk(function_.instructions[id].body, [&](int /*inner*/, const Instruction& instruction) {
      if (instruction.kind != Kind::LoadRun)
        instruction.for_each_input([&](int input) { reads_lane |= input == id; });
    });
    if (reads_lane) values_[id] = each_part(true, [&](int part) { return lane_numbers(part); });
    lower_region(function_.instructions[id].body);
  }

  void lower_stretch(int id, const Stretch& stretch) {
    counted_loop(stretch.begin, std::int64_t{stretch.parts} * width_, stretch.groups,
                 [&](Value* position) { lower_group(id, stretch, position); });
  }

  void lower_lanes(int id) {
    for (const Stretch& stretch : start_lanes(id).stretches) lower_stretch(id, stretch);
    finish_lanes(id);
  }

  /// Takes all the loops of a wave through one strip of their arrays before the next, each a little behind
  /// the one before it. What a loop writes is then still in the cache when the next reads it.
  void lower_wave(std::span<const int> ids, std::int64_t step_back) {
    std::vector<std::pair<int, LanePlan>> loops;
    for (const int id : ids) {
      const Instruction& instruction = function_.instructions[id];
      if (instruction.kind == Kind::Lanes) {
        loops.emplace_back(id, start_lanes(id));
      } else {
        values_[id] = lower_instruction(id, instruction);
      }
    }
    const std::int64_t strips = (lane_count_ + step_back * std::ssize(loops)) / kWaveStrip + 1;
    counted_loop(0, kWaveStrip, strips, [&](Value* strip) {
      std::int64_t lag = 0;
      for (const auto& loop : loops) {
        Value* begin = code_.CreateSub(strip, code_.getInt64(std::exchange(lag, lag + step_back)));
        Value* end = code_.CreateAdd(begin, code_.getInt64(kWaveStrip));
        for (const Stretch& stretch : loop.second.stretches) lower_within(loop.first, stretch, begin, end);
      }
    });
    for (const auto& loop : loops) finish_lanes(loop.first);
  }

  void lower_within(int id, const Stretch& stretch, Value* begin, Value* end) {
    const std::int64_t stride = std::int64_t{stretch.parts} * width_;
    Value* from = code_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, begin, code_.getInt64(stretch.begin));
    Value* to = code_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end,
                                            code_.getInt64(stretch.begin + stretch.groups * stride));
    only_if(code_.CreateICmpSLT(from, to), [&] {
      if (stretch.groups == 1) return lower_stretch(id, stretch);
      range_loop(from, to, stride, [&](Value* position) { lower_group(id, stretch, position); });
    });
  }

  void start_reduction(int id) {
    llvm::Type* type = type_of(ir::Type::Real, true);
    const bool is_sum = function_.instructions[id].op == ir::Op::Add;
    // A short loop leaves the upper partial sums neutral, and adding those would change nothing.
    const auto lanes = std::min<std::uint64_t>(ir::kPartialSums, std::bit_ceil<std::uint64_t>(lane_count_));
    partials_[id].clear();
    for (std::uint64_t lane = 0; lane < lanes; lane += width_) {
      partials_[id].push_back(new_variable(type));
      code_.CreateStore(is_sum ? llvm::ConstantFP::getZero(type) : llvm::ConstantFP::getInfinity(type, true),
                        partials_[id].back());
    }
  }

  void finish_reduction(int id) {
    const Instruction& instruction = function_.instructions[id];
    Parts parts;
    for (llvm::AllocaInst* partial : partials_[id]) parts.push_back(read(partial));
    for (std::size_t half = parts.size() / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) parts[i] = combine(instruction.op, parts[i], parts[i + half]);
    }
    Value* total = parts[0];
    for (int half = width_ / 2; half > 0; half /= 2) {
      const auto half_from = [&](int first) {
        llvm::SmallVector<int> lanes(half);
        std::iota(lanes.begin(), lanes.end(), first);
        return code_.CreateShuffleVector(total, lanes);
      };
      total = combine(instruction.op, half_from(0), half_from(half));
    }
    code_.CreateStore(code_.CreateExtractElement(total, std::uint64_t{0}), local(instruction.subject, 0));
  }

  const ir::Function& function_;
  llvm::ArrayRef<llvm::Function*> declared_;
  int widest_;
  std::vector<Parts> values_;
  PartNumbers part_of_;
  std::map<std::pair<std::int64_t, int>, llvm::AllocaInst*> locals_;
  std::map<std::int64_t, Value*> buffers_;
  std::map<std::pair<Value*, int>, Value*> splats_;
  std::map<int, std::vector<llvm::AllocaInst*>> partials_;

  // The Lanes loop that is being lowered.
  int width_ = 1;
  std::int64_t lane_count_ = 0;
  Stretch stretch_;
  Value* position_ = nullptr;
};

}  // namespace

void lower(const ir::Function& function, llvm::Function& target, llvm::ArrayRef<llvm::Function*> declared,
           int width) {
  const Lowering lowering(function, target, declared, width);
}

}  // namespace orrery::backend
