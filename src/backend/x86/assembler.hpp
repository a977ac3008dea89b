#pragma once

#include <xbyak/xbyak.h>

#include <ranges>
#include <vector>

#include "backend/vector_code.hpp"

namespace orrery::backend::x86 {

/// Machine code, and the constants that follow it. Throughout, rbx points to the buffers' addresses, r12 to
/// the constants, and rsp to a function's slots. rax is scratch.
class Assembler : public Xbyak::CodeGenerator {
 public:
  explicit Assembler(std::size_t expected_bytes) : Xbyak::CodeGenerator(expected_bytes, Xbyak::AutoGrow) {
    for (const std::uint64_t bits : {kSign, ~kSign, ~std::uint64_t{0}})
      constants_.insert(constants_.end(), 8, bits);
  }

  [[nodiscard]] Xbyak::Address sign_bits() const { return ptr[r12]; }
  [[nodiscard]] Xbyak::Address magnitude_bits() const { return ptr[r12 + 64]; }
  [[nodiscard]] Xbyak::Address all_bits() const { return ptr[r12 + 128]; }

  /// Of a Constant or an Iota. Returns its distance from r12.
  int add_constant(const Node& node) {
    const bool is_bit_mask = node.type == ir::Type::Bool && node.width == 8;
    const std::size_t words = is_bit_mask ? 1 : node.width;
    const std::size_t start = (constants_.size() + words - 1) / words * words;
    constants_.resize(start);
    for (std::size_t lane = 0; lane < words; ++lane) {
      const std::int64_t bits =
          node.type == ir::Type::Bool && !is_bit_mask ? -(node.subject >> lane & 1) : node.subject;
      constants_.push_back(bits + (node.kind == Node::Kind::Iota ? lane : 0));
    }
    return static_cast<int>(8 * start);
  }

  /// Ends the code with an entry from C++, which takes the buffers and the function to call.
  std::size_t finish() {
    const std::array saved = {rbx, r12, r13, r14, r15};
    Xbyak::Label constants;
    const std::size_t entry = getSize();
    for (const Xbyak::Reg64& one : saved) push(one);
    mov(rbx, rdi);
    lea(r12, ptr[rip + constants]);
    call(rsi);
    for (const Xbyak::Reg64& one : std::views::reverse(saved)) pop(one);
    vzeroupper();
    ret();
    while (getSize() % 64 != 0) int3();
    L(constants);
    for (const std::uint64_t word : constants_) dq(word);
    dq(0);  // A scalar may be read as half of a pair
    readyRE();
    return entry;
  }

 private:
  static constexpr std::uint64_t kSign = std::uint64_t{1} << 63;

  std::vector<std::uint64_t> constants_;
};

}  // namespace orrery::backend::x86
