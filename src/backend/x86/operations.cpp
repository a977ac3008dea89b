#include "backend/x86/operations.hpp"

#include <bit>

namespace orrery::backend::x86 {
namespace {

using ir::Op;
using ir::Type;
using Xbyak::Operand;
using Xbyak::Xmm;

/// Those that raise no exception for a NaN, and are false for it.
enum Predicate : std::uint8_t { Equal = 0, Less = 0x11, LessEqual = 0x12 };
constexpr std::uint8_t kRoundDown = 9;

class OperationWriter {
 public:
  OperationWriter(const Node& node, const VectorCode& code, Registers& registers, Assembler& out)
      : node_(node),
        code_(code),
        registers_(registers),
        out_(out),
        a_(node.operands[0]),
        b_(node.operands[1]),
        c_(node.operands[2]),
        is_scalar_(node.width == 1),
        is_wide_(node.width == 8) {}

  void write() {
    if (is_scalar_ && code_.nodes[a_].type == Type::Int) return write_general();
    if (is_wide_ && code_.nodes[a_].type == Type::Bool && node_.op != Op::Select) return write_mask_logic();
    switch (node_.op) {
      case Op::Add: return arithmetic(&Assembler::vaddsd, &Assembler::vaddpd, true);
      case Op::Subtract: return arithmetic(&Assembler::vsubsd, &Assembler::vsubpd, false);
      case Op::Multiply: return arithmetic(&Assembler::vmulsd, &Assembler::vmulpd, true);
      case Op::Divide: return arithmetic(&Assembler::vdivsd, &Assembler::vdivpd, false);
      case Op::Min: return arithmetic(&Assembler::vminsd, &Assembler::vminpd, false);
      case Op::Max: return arithmetic(&Assembler::vmaxsd, &Assembler::vmaxpd, false);
      case Op::Fma: return multiply_add();
      case Op::Negate: return with_constant(&Assembler::vxorpd, out_.sign_bits());
      case Op::Abs: return with_constant(&Assembler::vandpd, out_.magnitude_bits());
      case Op::Not: return with_constant(&Assembler::vxorpd, out_.all_bits());
      case Op::CopySign: return copy_sign();
      case Op::Sqrt:
      case Op::Floor:
      case Op::Bits:
      case Op::FromBits: return unary();
      case Op::Less: return compare(Less);
      case Op::LessEqual: return compare(LessEqual);
      case Op::Equal: return compare(Equal);
      case Op::And:
      case Op::BitAnd: return bitwise(&Assembler::vandpd);
      case Op::Or:
      case Op::BitOr: return bitwise(&Assembler::vorpd);
      case Op::BitXor: return bitwise(&Assembler::vxorpd);
      case Op::Select: return select();
      case Op::IntAdd: return integers(&Assembler::vpaddq);
      case Op::ShiftUp: return integers(&Assembler::vpsllvq);
      case Op::ShiftDown: return integers(&Assembler::vpsrlvq);
      case Op::IntTimes: return is_wide_ ? integers(&Assembler::vpmullq) : multiply_by_halves();
      case Op::IntMin: return is_wide_ ? integers(&Assembler::vpminuq) : compare_unsigned();
      case Op::IntLess: return compare_unsigned();
      default: return call_library();
    }
  }

 private:
  using Instruction = void (Xbyak::CodeGenerator::*)(const Xmm&, const Operand&, const Operand&);
  using IntegerInstruction = void (Xbyak::CodeGenerator::*)(const Xmm&, const Xmm&, const Operand&);

  Xmm use(NodeId id) { return registers_.use(id).vector(); }
  Xmm result() { return registers_.result().vector(); }
  Xmm temporary() { return registers_.temporary(Type::Real, node_.width).vector(); }

  /// For an instruction without a scalar form. Reading more of the stack than was stored would stall.
  Source packed_source(NodeId id) {
    return is_scalar_ && !code_.nodes[id].is_placeless() ? Source(use(id)) : registers_.source(id);
  }

  void put_loaded_first() {
    if (!registers_.is_in_register(a_) && registers_.is_in_register(b_)) std::swap(a_, b_);
  }

  void arithmetic(Instruction scalar, Instruction packed, bool commutes) {
    if (commutes) put_loaded_first();
    const Xmm a = use(a_);
    const Source b = registers_.source(b_);
    (out_.*(is_scalar_ ? scalar : packed))(result(), a, *b);
  }

  void bitwise(Instruction instruction) {
    put_loaded_first();
    const Xmm a = use(a_);
    const Source b = packed_source(b_);
    (out_.*instruction)(result(), a, *b);
  }

  void integers(IntegerInstruction instruction) {
    const Xmm a = use(a_);
    const Source b = registers_.source(b_);
    (out_.*instruction)(result(), a, *b);
  }

  void with_constant(Instruction instruction, const Xbyak::Address& constant) {
    const Xmm a = use(a_);
    (out_.*instruction)(result(), a, constant);
  }

  /// The instruction overwrites one of its operands, so it is best to choose one that is spent.
  void multiply_add() {
    const auto is_free = [&](NodeId id) { return registers_.is_spent(id) && registers_.is_in_register(id); };
    is_free(b_) ? std::swap(a_, b_) : put_loaded_first();
    const Register a = registers_.use(a_);
    if (is_free(a_) && !is_free(c_)) {
      const bool adds_register = registers_.is_in_register(c_);
      const Xmm second = use(adds_register ? c_ : b_);
      const Source third = registers_.source(adds_register ? b_ : c_);
      const Xmm r = registers_.result_in(a).vector();
      if (adds_register)
        return is_scalar_ ? out_.vfmadd132sd(r, second, *third) : out_.vfmadd132pd(r, second, *third);
      return is_scalar_ ? out_.vfmadd213sd(r, second, *third) : out_.vfmadd213pd(r, second, *third);
    }
    const Source b = registers_.source(b_);
    const Source c = registers_.source(c_);
    const bool is_in_place = is_free(c_);
    const Register r = is_in_place ? registers_.result_in(registers_.use(c_)) : registers_.distinct_result();
    if (!is_in_place) (*c).isMEM() ? registers_.load(r, (*c).getAddress()) : out_.vmovapd(r.vector(), *c);
    is_scalar_ ? out_.vfmadd231sd(r.vector(), a.vector(), *b) : out_.vfmadd231pd(r.vector(), a.vector(), *b);
  }

  void copy_sign() {
    const Xmm a = use(a_);
    const Xmm b = use(b_);
    const Xmm magnitude = temporary();
    const Xmm r = result();
    out_.vandpd(magnitude, a, out_.magnitude_bits());
    out_.vandpd(r, b, out_.sign_bits());
    out_.vorpd(r, r, magnitude);
  }

  void unary() {
    const Xmm a = use(a_);
    if (node_.op == Op::Bits && is_scalar_) return out_.vmovq(registers_.result().general(), a);
    const Xmm r = result();
    if (node_.op == Op::Sqrt) return is_scalar_ ? out_.vsqrtsd(r, a, a) : out_.vsqrtpd(r, a);
    if (node_.op == Op::Floor && is_scalar_) return out_.vroundsd(r, a, a, kRoundDown);
    if (node_.op == Op::Floor)
      return is_wide_ ? out_.vrndscalepd(r, a, kRoundDown) : out_.vroundpd(r, a, kRoundDown);
    if (r.getIdx() != a.getIdx()) out_.vmovapd(r, a);
  }

  void compare(Predicate predicate) {
    const Xmm a = use(a_);
    const Source b = registers_.source(b_);
    if (is_wide_) return out_.vcmppd(registers_.result().mask(), a, *b, predicate);
    is_scalar_ ? out_.vcmpsd(result(), a, *b, predicate) : out_.vcmppd(result(), a, *b, predicate);
  }

  void select() {
    const Register condition = registers_.use(a_);
    const Xmm otherwise = use(c_);
    const Source chosen = packed_source(b_);
    if (is_wide_) return out_.vblendmpd(result() | condition.mask(), otherwise, *chosen);
    out_.vblendvpd(result(), otherwise, *chosen, condition.vector());
  }

  /// AVX2 multiplies only 32 bits by 32.
  void multiply_by_halves() {
    const Xmm a = use(a_);
    const Xmm b = use(b_);
    const Xmm cross = temporary();
    const Xmm other = temporary();
    out_.vpsrlq(cross, a, 32);
    out_.vpmuludq(cross, cross, b);
    out_.vpsrlq(other, b, 32);
    out_.vpmuludq(other, other, a);
    out_.vpaddq(cross, cross, other);
    out_.vpsllq(cross, cross, 32);
    out_.vpmuludq(other, a, b);
    out_.vpaddq(result(), cross, other);
  }

  /// AVX2 compares only signed numbers, so both get their highest bit flipped.
  void compare_unsigned() {
    const Xmm a = use(a_);
    const Xmm b = use(b_);
    if (is_wide_) return out_.vpcmpuq(registers_.result().mask(), a, b, 1);
    const Xmm left = temporary();
    const Xmm right = temporary();
    out_.vxorpd(left, a, out_.sign_bits());
    out_.vxorpd(right, b, out_.sign_bits());
    if (node_.op == Op::IntLess) return out_.vpcmpgtq(result(), right, left);
    out_.vpcmpgtq(left, right, left);
    out_.vblendvpd(result(), b, a, left);
  }

  void write_mask_logic() {
    const Xbyak::Opmask a = registers_.use(a_).mask();
    if (node_.op == Op::Not) return out_.knotb(registers_.result().mask(), a);
    const Xbyak::Opmask b = registers_.use(b_).mask();
    node_.op == Op::And ? out_.kandb(registers_.result().mask(), a, b)
                        : out_.korb(registers_.result().mask(), a, b);
  }

  void write_general() {
    if (node_.op == Op::FromBits) {
      const Xbyak::Reg64 a = registers_.use(a_).general();
      return out_.vmovq(result(), a);
    }
    const bool is_shift = node_.op == Op::ShiftUp || node_.op == Op::ShiftDown;
    const Xbyak::Reg64 places = is_shift ? registers_.use(b_).general() : out_.rax;
    const Source a = registers_.source(a_);
    const Source b = registers_.source(b_);
    const Register r = registers_.result();
    const Xbyak::Reg64& rax = out_.rax;
    out_.mov(rax, *a);
    switch (node_.op) {
      case Op::IntAdd: out_.add(rax, *b); break;
      case Op::IntTimes: out_.imul(rax, *b); break;
      case Op::BitAnd: out_.and_(rax, *b); break;
      case Op::BitOr: out_.or_(rax, *b); break;
      case Op::BitXor: out_.xor_(rax, *b); break;
      case Op::ShiftUp: out_.shlx(rax, rax, places); break;
      case Op::ShiftDown: out_.shrx(rax, rax, places); break;
      default: out_.cmp(rax, *b); node_.op == Op::IntMin ? out_.cmovae(rax, *b) : out_.sbb(rax, rax);
    }
    node_.op == Op::IntLess ? out_.vmovq(r.vector(), rax) : out_.mov(r.general(), rax);
  }

  void call(void* function, int width, int lane) {
    if (width == 1) out_.vzeroupper();
    for (int i = 0; i < ir::signature(node_.op).arity; ++i)
      registers_.load({Register::kFirstVector + i, width}, registers_.in_memory(node_.operands[i], lane));
    out_.mov(out_.rax, std::bit_cast<std::uint64_t>(function));
    out_.call(out_.rax);
  }

  void call_library() {
    registers_.flush();
    void* const variate = ir::variate_function(node_.op);
    if (variate == nullptr) {
      call(ir::library_function(node_.op, node_.width), node_.width, 0);
      registers_.result_in({Register::kFirstVector, node_.width});
      return;
    }
    for (int lane = 0; lane < node_.width; ++lane) {
      call(variate, 1, lane);
      out_.vmovsd(registers_.result_in_memory(lane), out_.xmm0);
    }
  }

  const Node& node_;
  const VectorCode& code_;
  Registers& registers_;
  Assembler& out_;
  NodeId a_;
  NodeId b_;
  NodeId c_;
  bool is_scalar_;
  bool is_wide_;
};

}  // namespace

void write_operation(const Node& node, const VectorCode& code, Registers& registers, Assembler& out) {
  OperationWriter(node, code, registers, out).write();
}

}  // namespace orrery::backend::x86
