#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/code.hpp"

namespace orrery::backend {

/// The number of a Node, which also names its value.
using NodeId = int;

/// An instruction on scalars, or on whole vectors of the processor's width.
struct Node {
  enum class Kind : std::uint8_t {
    // These have their value everywhere, wherever they stand.
    Constant,  ///< `subject` in each lane; for a Bool, one bit of it for each lane
    Iota,      ///< `subject`, `subject` + 1, ...
    Buffer,    ///< The address of the buffer `subject`

    Apply,      ///< A primitive, or a call to the library
    Broadcast,  ///< Operand 0 in each lane
    First,      ///< The first lane of operand 0
    Count,      ///< The lanes in which operand 0 holds
    Align,      ///< The lanes of operands 0 and 1 side by side, from lane `subject` on
    Element,    ///< The address operand 0, moved by operand 1 doubles
    Get,        ///< The variable `subject`
    Load,       ///< From `subject` doubles past the address operand 0
    Gather,     ///< From the address operand 0, at the indices in operand 1

    Set,       ///< variable `subject` = operand 0
    Store,     ///< Like Load, of operand 1
    Scatter,   ///< Like Gather, of operand 2
    Call,      ///< The function `subject`
    CallBack,  ///< The ir::Callback at the address operand 0
    If,        ///< Skips to its EndIf unless operand 0 holds in some lane. It seldom does if `subject` is 1
    EndIf,
    Loop,
    EndLoop,  ///< Goes back to its Loop if operand 0 holds in some lane
  };

  Kind kind = Kind::Constant;
  ir::Op op = ir::Op::Add;
  ir::Type type = ir::Type::Real;  ///< An address is an Int
  std::uint8_t width = 1;
  std::uint8_t part = 0;  ///< Which of the vectors in flight it belongs to
  std::array<NodeId, 3> operands = {ir::kNone, ir::kNone, ir::kNone};
  NodeId mask = ir::kNone;  ///< The lanes that touch memory. The others load 0
  std::int64_t subject = 0;

  [[nodiscard]] bool is_placeless() const { return kind <= Kind::Buffer; }
  [[nodiscard]] bool has_effect() const { return kind >= Kind::Set; }
  [[nodiscard]] std::array<NodeId, 4> inputs() const { return {operands[0], operands[1], operands[2], mask}; }
};

/// A function as one list, without lanes, reductions or elementary functions. A value is used only within the
/// If or Loop that defines it. All native back ends start from here.
struct VectorCode {
  std::vector<Node> nodes;
  int variables = 0;
};

/// Covers each Lanes loop with vectors of `width` doubles.
VectorCode expand_lanes(const ir::Function& function, int width);

}  // namespace orrery::backend
