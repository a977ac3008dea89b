#include <fmt/core.h>

#include <bit>

#include "ir/code.hpp"

namespace orrery::ir {
namespace {

using Kind = Instruction::Kind;

std::string heading(const Instruction& instruction) {
  const std::int64_t subject = instruction.subject;
  switch (instruction.kind) {
    case Kind::Constant:
      return instruction.type == Type::Real ? fmt::format("{}", std::bit_cast<double>(subject))
                                            : fmt::format("int {}", subject);
    case Kind::Apply: return std::string(signature(instruction.op).name);
    case Kind::Get: return fmt::format("get local{}", subject);
    case Kind::Set: return fmt::format("set local{}", subject);
    case Kind::Load: return fmt::format("load buffer{}", subject);
    case Kind::Store: return fmt::format("store buffer{}", subject);
    case Kind::LoadRun:
      return fmt::format("load-run buffer{} [{}, {})", subject, instruction.begin, instruction.end);
    case Kind::StoreRun: return fmt::format("store-run buffer{}", subject);
    case Kind::Any: return "any";
    case Kind::Share: return "share";
    case Kind::First: return "first";
    case Kind::Reduce: return fmt::format("reduce {} local{}", signature(instruction.op).name, subject);
    case Kind::If: return "if";
    case Kind::Repeat: return "repeat, while";
    case Kind::For: return fmt::format("for {}", instruction.end);
    case Kind::Lanes: return fmt::format("lanes {}", instruction.end);
    case Kind::Call: return fmt::format("call function{}", subject);
    case Kind::CallBack: return fmt::format("call back buffer{}", subject);
  }
  return {};
}

void print(const Function& function, int region, std::size_t depth, std::string& text) {
  for (const int id : function.regions[region]) {
    const Instruction& instruction = function.instructions[id];
    text += fmt::format("{:{}}%{} = {}", "", 2 * depth, id, heading(instruction));
    for (const int operand : instruction.operands) {
      if (operand != kNone) text += fmt::format(" %{}", operand);
    }
    if (instruction.mask != kNone) text += fmt::format(" where %{}", instruction.mask);
    text += '\n';
    if (instruction.body != kNone) print(function, instruction.body, depth + 1, text);
  }
}

}  // namespace

std::string to_string(const Function& function) {
  std::string text = function.name + ":\n";
  print(function, 0, 1, text);
  return text;
}

}  // namespace orrery::ir
