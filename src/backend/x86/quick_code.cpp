// The first tier: machine code in one pass, with no optimisation.

#include <deque>

#include "backend/executable.hpp"
#include "backend/x86/operations.hpp"

namespace orrery::backend {
namespace x86 {
namespace {

using ir::kNone;
using ir::Type;
using Kind = Node::Kind;

class FunctionWriter {
 public:
  FunctionWriter(const VectorCode& code, std::vector<Xbyak::Label>& functions, Assembler& out)
      : code_(code), functions_(functions), out_(out), liveness_(code), registers_(code, liveness_, out) {}

  /// The prologue comes last, when the size of the frame is known.
  void write(Xbyak::Label& entry) {
    const Xbyak::Label body = out_.L();
    for (NodeId id = 0; id < std::ssize(code_.nodes); ++id) {
      if (!liveness_.is_needed(code_, id)) continue;
      const Node& node = code_.nodes[id];
      registers_.begin(id);
      write(node);
      registers_.end();
      if (node.kind == Kind::If) registers_.enter_branch();
    }
    out_.leave();
    out_.ret();
    out_.L(entry);
    registers_.write_prologue();
    out_.jmp(body, Assembler::T_NEAR);
  }

 private:
  void write(const Node& node) {
    switch (node.kind) {
      case Kind::Constant:
      case Kind::Iota: return registers_.settle(out_.r12, out_.add_constant(node));
      case Kind::Buffer: return registers_.settle(out_.rbx, static_cast<int>(8 * node.subject));
      case Kind::Apply: return write_operation(node, code_, registers_, out_);
      case Kind::Broadcast: return broadcast(node);
      case Kind::First: return first(node);
      case Kind::Count: return count(node);
      case Kind::Align: return align(node);
      case Kind::Element: return element(node);
      case Kind::Get: return registers_.get_variable();
      case Kind::Set: return registers_.set_variable();
      case Kind::Load: return load(node);
      case Kind::Store: return store(node);
      case Kind::Gather: return gather(node);
      case Kind::Scatter: return node.width == 8 ? scatter(node) : scatter_lane_by_lane(node);
      case Kind::Call:
      case Kind::CallBack: return call(node);
      case Kind::If:
      case Kind::EndIf:
      case Kind::Loop:
      case Kind::EndLoop: return branch(node);
    }
  }

  Xbyak::Reg64 base_of(const Node& node) { return registers_.use(node.operands[0]).general(); }

  void broadcast(const Node& node) {
    if (node.type == Type::Real || (node.type == Type::Bool && node.width < 8)) {
      const Source scalar = registers_.source(node.operands[0]);
      return out_.vbroadcastsd(wide(registers_.result()), *scalar);
    }
    const Register scalar = registers_.use(node.operands[0]);
    const Register result = registers_.result();
    if (node.type == Type::Bool) {
      out_.vmovq(out_.rax, scalar.lowest());
      return out_.kmovb(result.mask(), out_.eax);
    }
    out_.vmovq(result.lowest(), scalar.general());
    out_.vbroadcastsd(wide(result), result.lowest());
  }

  static Xbyak::Ymm wide(const Register& place) {
    const Xbyak::Xmm vector = place.vector();
    return Xbyak::Ymm(vector.getIdx(), vector.getKind(), static_cast<int>(vector.getBit()));
  }

  void first(const Node& node) {
    const Xbyak::Xmm vector = registers_.use(node.operands[0]).lowest();
    const Register result = registers_.result();
    node.type == Type::Int ? out_.vmovq(result.general(), vector) : out_.vmovapd(result.lowest(), vector);
  }

  void count(const Node& node) {
    const Register mask = registers_.use(node.operands[0]);
    mask.width == 8 ? out_.kmovb(out_.eax, mask.mask()) : out_.vmovmskpd(out_.eax, mask.vector());
    out_.popcnt(registers_.result().general(), out_.rax);
  }

  void align(const Node& node) {
    const Xbyak::Xmm low = registers_.use(node.operands[0]).vector();
    const Xbyak::Xmm high = registers_.use(node.operands[1]).vector();
    const Register result = registers_.result();
    const auto shift = static_cast<std::uint8_t>(node.subject);
    if (node.width == 8) return out_.valignq(result.vector(), high, low, shift);
    // Narrower vectors are only rotated.
    out_.vpermpd(wide(result), low, std::rotr(std::uint8_t{0b11'10'01'00}, 2 * shift));
  }

  void element(const Node& node) {
    const Xbyak::Reg64 base = base_of(node);
    const Xbyak::Reg64 index = registers_.use(node.operands[1]).general();
    out_.lea(registers_.result().general(), out_.ptr[base + index * 8]);
  }

  void load(const Node& node) {
    const Xbyak::Address address = out_.ptr[base_of(node) + 8 * node.subject];
    if (node.mask == kNone) return registers_.load(registers_.result(), address);
    const Register mask = registers_.use(node.mask);
    const Xbyak::Xmm result = registers_.result().vector();
    node.width == 8 ? out_.vmovupd(result | mask.mask() | out_.T_z, address)
                    : out_.vmaskmovpd(result, mask.vector(), address);
  }

  void store(const Node& node) {
    const Xbyak::Address address = out_.ptr[base_of(node) + 8 * node.subject];
    const Register value = registers_.use(node.operands[1]);
    if (node.mask == kNone) return registers_.store(address, value);
    const Register mask = registers_.use(node.mask);
    node.width == 8 ? out_.vmovupd(address | mask.mask(), value.vector())
                    : out_.vmaskmovpd(address, mask.vector(), value.vector());
  }

  /// A gather or a scatter clears its mask as it goes.
  Register copy_of_mask(const Node& node) {
    const Register copy = registers_.temporary(Type::Bool, node.width);
    if (node.mask == kNone) {
      registers_.load(copy, out_.all_bits());
    } else {
      const Register mask = registers_.use(node.mask);
      node.width == 8 ? out_.kmovb(copy.mask(), mask.mask()) : out_.vmovapd(copy.vector(), mask.vector());
    }
    return copy;
  }

  Xbyak::Address elements_of(const Node& node) {
    const Xbyak::Reg64 base = base_of(node);
    return out_.ptr[base + registers_.use(node.operands[1]).vector() * 8];
  }

  void gather(const Node& node) {
    const Xbyak::Address elements = elements_of(node);
    const Register mask = copy_of_mask(node);
    const Xbyak::Xmm result = registers_.distinct_result().vector();
    out_.vxorpd(result, result, result);
    node.width == 8 ? out_.vgatherqpd(result | mask.mask(), elements)
                    : out_.vgatherqpd(result, elements, mask.vector());
  }

  void scatter(const Node& node) {
    const Xbyak::Address elements = elements_of(node);
    const Xbyak::Xmm value = registers_.use(node.operands[2]).vector();
    out_.vscatterqpd(elements | copy_of_mask(node).mask(), value);
  }

  void scatter_lane_by_lane(const Node& node) {
    const Xbyak::Reg64 base = base_of(node);
    const Xbyak::Reg64 value = registers_.temporary(Type::Int, 1).general();
    for (const NodeId input : {node.operands[1], node.operands[2], node.mask}) {
      if (input != kNone) registers_.in_memory(input);
    }
    for (int lane = 0; lane < node.width; ++lane) {
      Xbyak::Label skip;
      if (node.mask != kNone) {
        out_.mov(out_.rax, registers_.in_memory(node.mask, lane));
        out_.test(out_.rax, out_.rax);
        out_.jns(skip, Assembler::T_NEAR);
      }
      out_.mov(out_.rax, registers_.in_memory(node.operands[1], lane));
      out_.mov(value, registers_.in_memory(node.operands[2], lane));
      out_.mov(out_.ptr[base + out_.rax * 8], value);
      out_.L(skip);
    }
  }

  void call(const Node& node) {
    registers_.flush();
    if (node.kind == Kind::Call) return out_.call(functions_[node.subject]);
    out_.vzeroupper();
    out_.mov(out_.rdi, registers_.in_memory(node.operands[0]));
    out_.call(out_.qword[out_.rdi]);
  }

  /// Clears the zero flag if a condition holds in some lane.
  void test(NodeId condition) {
    const Register mask = registers_.use(condition);
    if (mask.width == 8) return out_.kortestb(mask.mask(), mask.mask());
    if (mask.width == 4) return out_.vtestpd(mask.vector(), mask.vector());
    out_.vmovq(out_.rax, mask.vector());
    out_.test(out_.rax, out_.rax);
  }

  void branch(const Node& node) {
    if (node.kind == Kind::If) {
      test(node.operands[0]);
      return out_.jz(open_.emplace_back(), Assembler::T_NEAR);
    }
    if (node.kind == Kind::Loop) {
      registers_.flush();
      return out_.L(open_.emplace_back());
    }
    if (node.kind == Kind::EndIf) {
      registers_.leave_branch();
      out_.L(open_.back());
    } else {
      test(node.operands[0]);
      out_.jnz(open_.back(), Assembler::T_NEAR);
    }
    open_.pop_back();
  }

  const VectorCode& code_;
  std::vector<Xbyak::Label>& functions_;
  Assembler& out_;
  Liveness liveness_;
  Registers registers_;
  std::deque<Xbyak::Label> open_;  ///< The end of each If, and the start of each Loop
};

std::size_t expected_bytes(const ir::Module& module) {
  std::size_t instructions = 256;
  for (const ir::Function& function : module.functions) instructions += function.instructions.size();
  return 32 * instructions;
}

class QuickCode : public Executable {
 public:
  QuickCode(const ir::Module& module, int width) : code_(expected_bytes(module)), width_(width) {
    std::vector<Xbyak::Label> labels(module.functions.size());
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const VectorCode function = expand_lanes(module.functions[i], width);
      FunctionWriter(function, labels, code_).write(labels[i]);
    }
    const std::size_t entry = code_.finish();
    enter_ = reinterpret_cast<Entry>(code_.getCode<std::uint8_t*>() + entry);
    for (const Xbyak::Label& label : labels) functions_.push_back(label.getAddress());
  }

  void run(int function, double* const* buffers) const override { enter_(buffers, functions_[function]); }

  [[nodiscard]] int vector_width() const override { return width_; }

 private:
  using Entry = void (*)(double* const* buffers, const void* function);

  Assembler code_;
  int width_;
  Entry enter_ = nullptr;
  std::vector<const void*> functions_;
};

}  // namespace
}  // namespace x86

std::unique_ptr<Executable> assemble(const ir::Module& module, const std::string& cpu) {
#ifdef __x86_64__
  const bool is_wide = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                       (cpu.empty() || vector_width_of(cpu) == 8);
  return std::make_unique<x86::QuickCode>(module, is_wide ? 8 : 4);
#else
  return interpret(module);
#endif
}

}  // namespace orrery::backend
