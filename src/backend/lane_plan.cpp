#include "backend/lane_plan.hpp"

#include <algorithm>
#include <bit>

#include "backend/executable.hpp"

namespace orrery::backend {
namespace {

using ir::Instruction;
using Kind = Instruction::Kind;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// A chain of dependent operations leaves the vector units idle unless other vectors fill the gaps. Passes of
/// a plain loop overlap by themselves, and long code has neither the registers nor the need.
int parts_in_flight(const ir::Function& function, const Instruction& loop) {
  bool has_chain = false;
  function.walk(loop.body, [&](int /*id*/, const Instruction& instruction) {
    has_chain = has_chain || instruction.kind == Kind::For || instruction.kind == Kind::Repeat;
  });
  if (!has_chain) return 1;
  const std::size_t weight = weight_of(function, loop.body);
  if (weight < 600) return kMostParts - 1;
  return weight < 3000 ? 2 : 1;
}

}  // namespace

std::size_t weight_of(const ir::Function& function, int region) {
  constexpr std::size_t kPerFunction = 20;
  std::size_t weight = 0;
  function.walk(region, [&](int /*id*/, const Instruction& instruction) {
    if (instruction.kind == Kind::Constant || instruction.kind == Kind::Get || instruction.kind == Kind::Set)
      return;
    const bool is_function =
        instruction.kind == Kind::Apply && ir::library_function(instruction.op, 1) != nullptr;
    weight += is_function ? kPerFunction : 1;
  });
  return weight;
}

std::optional<std::pair<std::int64_t, std::int64_t>> lanes_that_pass(const ir::Function& function,
                                                                     const Instruction& instruction) {
  if (instruction.kind != Kind::Apply || instruction.op != ir::Op::IntLess) return std::nullopt;
  const Instruction& a = function.instructions[instruction.operands[0]];
  const Instruction& b = function.instructions[instruction.operands[1]];
  if (a.kind == Kind::Lanes && b.kind == Kind::Constant && b.subject >= 0) return std::pair{0, b.subject};
  if (a.kind == Kind::Constant && b.kind == Kind::Lanes && a.subject >= 0)
    return std::pair{a.subject + 1, b.end};
  return std::nullopt;
}

bool is_edge_load(const Instruction& instruction, std::int64_t lanes) {
  return instruction.kind == Kind::LoadRun && 2 * (instruction.end - instruction.begin) < lanes;
}

LanePlan plan_lanes(const ir::Function& function, const Instruction& loop, int widest) {
  LanePlan plan;
  plan.width = static_cast<int>(std::min<std::uint64_t>(widest, std::bit_ceil<std::uint64_t>(loop.end)));
  const int parts = parts_in_flight(function, loop);
  const auto vectors = static_cast<int>(std::min<std::int64_t>(divide_up(loop.end, plan.width), 1 << 20));
  if (vectors <= std::max(parts + 1, 3) || loop.end <= ir::kPartialSums) {
    plan.stretches = {{.parts = vectors, .ragged = true}};
    return plan;
  }

  std::int64_t safe_begin = 0;
  std::int64_t safe_end = loop.end;
  function.walk(loop.body, [&](int /*id*/, const Instruction& instruction) {
    const auto keep_within = [&](std::int64_t begin, std::int64_t end) {
      safe_begin = std::max(safe_begin, begin);
      safe_end = std::min(safe_end, end);
    };
    if (is_edge_load(instruction, loop.end)) {
      instruction.begin < loop.end / 2 ? keep_within(instruction.end, loop.end)
                                       : keep_within(0, instruction.begin);
    } else if (instruction.kind == Kind::LoadRun) {
      keep_within(instruction.begin, instruction.end);
    }
    // A test that only singles out a boundary then costs the other lanes nothing.
    const auto lanes = lanes_that_pass(function, instruction);
    if (lanes && 8 * (lanes->second - lanes->first) > 7 * loop.end) keep_within(lanes->first, lanes->second);
  });

  // Stretches start at multiples of the partial sums, so each lane of a vector keeps to one of those.
  const int unit = ir::kPartialSums / plan.width;
  std::int64_t position = 0;
  const auto add = [&](std::int64_t groups, int group_parts, bool ragged) {
    if (groups <= 0) return;
    plan.stretches.push_back({position, groups, group_parts, ragged});
    position += groups * group_parts * plan.width;
  };
  add(divide_up(std::min(safe_begin, loop.end), ir::kPartialSums), unit, true);
  const int group_parts = std::max(parts, unit);
  add((safe_end - position) / (std::int64_t{group_parts} * plan.width), group_parts, false);
  const std::int64_t remaining = divide_up(loop.end - position, plan.width);
  if (remaining > group_parts) {
    add(divide_up(remaining, unit), unit, true);
  } else if (remaining > 0) {
    add(1, static_cast<int>(remaining), true);
  }
  return plan;
}

double compile_seconds(const ir::Module& module) {
  std::size_t weight = 0;
  for (const ir::Function& function : module.functions) {
    // Fitted to bench/: an instruction in lanes costs LLVM half as much again as a scalar one.
    weight += 2 * weight_of(function, 0);
    function.walk(0, [&](int /*id*/, const Instruction& instruction) {
      if (instruction.kind == Kind::Lanes) weight += weight_of(function, instruction.body);
    });
  }
  return 4e-3 + 15e-6 * static_cast<double>(weight);
}

}  // namespace orrery::backend
