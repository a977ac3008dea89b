#pragma once

#include <optional>

#include "backend/liveness.hpp"
#include "backend/x86/assembler.hpp"

namespace orrery::backend::x86 {

/// One of the 16 general, the 32 vector or the 8 mask registers, numbered in that order.
struct Register {
  static constexpr int kFirstVector = 16;
  static constexpr int kFirstMask = 48;
  static constexpr int kCount = 56;

  int number;
  int width;  ///< Of the value in it

  [[nodiscard]] Xbyak::Reg64 general() const { return Xbyak::Reg64(number); }
  [[nodiscard]] Xbyak::Xmm vector() const {
    using Xbyak::Operand;
    return {width == 8 ? Operand::ZMM : (width == 4 ? Operand::YMM : Operand::XMM), number - kFirstVector};
  }
  [[nodiscard]] Xbyak::Xmm lowest() const { return Xbyak::Xmm(number - kFirstVector); }
  [[nodiscard]] Xbyak::Opmask mask() const { return Xbyak::Opmask(number - kFirstMask); }
};

/// A register or a place in memory.
class Source {
 public:
  explicit Source(const Xbyak::Reg& place) : register_(place) {}
  explicit Source(const Xbyak::Address& place) : address_(place) {}
  const Xbyak::Operand& operator*() const {
    return address_ ? static_cast<const Xbyak::Operand&>(*address_) : register_;
  }

 private:
  Xbyak::Reg register_;
  std::optional<Xbyak::Address> address_;
};

/// Allocates registers in one pass, as a cache of the stack that drops what is needed last (Belady's rule).
///
/// A scalar Int is in a general register, a Bool of 8 lanes in a mask register, and all else in a vector one,
/// where true is all ones. What the present node has been given stays put until `end`.
class Registers {
 public:
  Registers(const VectorCode& code, const Liveness& liveness, Assembler& out);

  void begin(NodeId id) { present_ = id; }
  void end();

  Register use(NodeId id);
  /// Wherever it is.
  Source source(NodeId id);
  Xbyak::Address in_memory(NodeId id, int lane = 0);
  Register temporary(ir::Type type, int width);
  /// For the node's value. It may be that of an operand which is not needed again.
  Register result();
  Register distinct_result();
  /// The node's value will be in this register, which must be free or hold an operand that is spent.
  Register result_in(const Register& place);
  Xbyak::Address result_in_memory(int lane);

  [[nodiscard]] bool is_in_register(NodeId id) const { return places_[id].held_in >= 0; }
  [[nodiscard]] bool is_spent(NodeId id) const { return liveness_.uses[id].last <= present_; }

  /// The node's value lies `offset` bytes from a general register, and stays there.
  void settle(const Xbyak::Reg64& base, int offset);
  void get_variable();
  void set_variable();
  void load(const Register& place, const Xbyak::Address& address);
  void store(const Xbyak::Address& address, const Register& place);

  /// Leaves every value in memory alone, as a call or the start of a loop needs.
  void flush();
  void enter_branch();
  /// Puts the values back where the path that skips the branch has them.
  void leave_branch();

  /// Once all nodes are done, writes the code that makes the stack frame.
  void write_prologue();

 private:
  using Set = std::uint64_t;

  struct Place {
    int offset = -1;
    NodeId next_use = ir::kNone;
    std::int8_t held_in = -1;
    std::int8_t base = Xbyak::Operand::RSP;
    bool is_saved = false;
    bool owns_slot = false;
  };
  struct Contents {
    std::array<NodeId, Register::kCount> values;
    Set held;
    Set unsaved;
  };

  static Set registers_for(ir::Type type, int width);
  [[nodiscard]] Register register_of(NodeId id) const { return {places_[id].held_in, code_.nodes[id].width}; }
  Xbyak::Address home_of(NodeId id, int lane = 0);
  int new_slot(int width);
  int variable_slot();
  int take(Set allowed);
  void hold(NodeId id, int number);
  void save(NodeId id);
  void drop(NodeId id);

  const VectorCode& code_;
  const Liveness& liveness_;
  Assembler& out_;
  NodeId present_ = 0;
  std::vector<Place> places_;
  std::array<NodeId, Register::kCount> values_{};
  Set held_ = 0;
  Set locked_ = 0;
  std::vector<Contents> branches_;
  std::vector<int> variables_;
  std::vector<std::pair<int, int>> vector_variables_;  ///< The offset and width of each
  std::array<std::vector<int>, 9> free_slots_;         ///< By width
  int frame_size_ = 0;
};

}  // namespace orrery::backend::x86
