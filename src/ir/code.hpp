#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/operation.hpp"

/// The lower level of the IR, which the engines run: structured loops over SSA values, locals and buffers.
namespace orrery::ir {

inline constexpr int kNone = -1;

/// Element i of a sum goes to partial sum i mod 8, and those are added in halves. No vector width changes
/// that.
inline constexpr int kPartialSums = 8;

struct Instruction {
  enum class Kind : std::uint8_t {
    Constant,  ///< The bits in `subject`
    Apply,     ///< op(operands)
    Get,       ///< The local `subject`
    Set,       ///< local `subject` = operand 0
    Load,      ///< buffer[operand 0] of the buffer `subject`; a gather if the index varies
    Store,     ///< buffer[operand 0] = operand 1
    LoadRun,   ///< buffer[operand 0 + lane], or 0 for lanes outside [begin, end)
    StoreRun,  ///< buffer[operand 0 + lane] = operand 1

    // An engine runs lanes in groups of its own choosing. These three look across one group.
    Any,    ///< Whether operand 0 holds in some lane
    Share,  ///< The fraction of the lanes in which operand 0 holds
    First,  ///< Operand 0 of the first lane

    Reduce,    ///< At the end of the Lanes, local `subject` becomes the Add or Max of all operands 0
    If,        ///< Runs `body` if operand 0 holds
    Repeat,    ///< Runs `body`, and again while operand 0 then holds
    For,       ///< Runs `body` `end` times; its value counts from 0
    Lanes,     ///< The same for passes that do not depend on each other; not nested
    Call,      ///< The function `subject`
    CallBack,  ///< The host, through the Callback that buffer `subject` points to
  };

  Kind kind = Kind::Constant;
  Op op = Op::Add;
  Type type = Type::Real;
  bool varying = false;  ///< It has a value per lane. Control flow never depends on such a value
  std::array<int, 3> operands = {kNone, kNone, kNone};
  int mask = kNone;  ///< The lanes that a Set, a store or a gather acts on
  int body = kNone;
  std::int64_t subject = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool operator==(const Instruction&) const = default;

  template <class Visit>
  void for_each_input(Visit visit) const {
    for (const int input : {operands[0], operands[1], operands[2], mask}) {
      if (input != kNone) visit(input);
    }
  }
};

/// A function of the host. It may change any buffer, and run other code.
struct Callback {
  void (*function)(Callback* self) noexcept;
};

struct LocalType {
  Type type = Type::Real;
  bool varying = false;
};

/// A value is named by the index of its instruction. Region 0 is the function's body.
struct Function {
  std::string name;
  std::vector<Instruction> instructions;
  std::vector<std::vector<int>> regions = {{}};
  std::vector<LocalType> locals;
  /// If all of it is one wave, a back end covers only the lanes that this buffer names. See backend::Window.
  int window = kNone;

  /// Visits the instructions of a region and of all regions within it, in order.
  template <class Visit>
  void walk(int region, Visit&& visit) const {
    for (const int id : regions[region]) {
      visit(id, instructions[id]);
      if (instructions[id].body != kNone) walk(instructions[id].body, visit);
    }
  }
};

/// Every function takes one argument: the addresses of the buffers, which are arrays of doubles.
struct Module {
  std::vector<Function> functions;
};

/// Removes what no store depends on.
void remove_dead_code(Function& function);

std::string to_string(const Function& function);

}  // namespace orrery::ir
