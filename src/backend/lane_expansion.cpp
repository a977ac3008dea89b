#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "backend/vector_writer.hpp"
#include "backend/wave_front.hpp"

namespace orrery::backend {
namespace {

using ir::Instruction;
using ir::kNone;
using ir::Op;
using ir::Type;
using Kind = Instruction::Kind;
using Variable = VectorWriter::Variable;

class LaneExpansion {
 public:
  LaneExpansion(const ir::Function& function, int widest, VectorCode& code)
      : function_(function),
        widest_(widest),
        out_(code),
        values_(function.instructions.size()),
        locals_(function.locals.size()) {
    code.nodes.reserve(2 * function.instructions.size());
    expand_region(0);
  }

 private:
  /// `offset` doubles past a node's address.
  struct Address {
    NodeId base;
    std::int64_t offset = 0;
  };

  [[nodiscard]] std::uint8_t width_of(bool varying) const { return varying ? width_ : 1; }

  template <class Make>
  Parts each_part(bool varying, Make make) {
    return Parts::each(varying ? stretch_.parts : 1, make);
  }

  const Variable& local(std::int64_t id, int part) {
    const ir::LocalType type = function_.locals[id];
    Variable& variable = locals_[id][part];
    if (variable.number == kNone) variable = out_.new_variable(type.type, width_of(type.varying));
    return variable;
  }

  NodeId scalar(int id) { return values_[id][0]; }

  /// A value, spread over the lanes if they need it.
  Parts operand(int id, bool as_lanes) {
    if (!as_lanes || function_.instructions[id].varying) return values_[id];
    return Parts(out_.broadcast(scalar(id), width_), stretch_.parts);
  }

  std::optional<std::int64_t> known(NodeId node) {
    return out_[node].kind == Node::Kind::Constant ? std::optional(out_[node].subject) : std::nullopt;
  }

  NodeId lane_numbers(int part) {
    const NodeId iota = out_.share({.kind = Node::Kind::Iota,
                                    .type = Type::Int,
                                    .width = width_,
                                    .subject = known(position_).value_or(0) + std::int64_t{part} * width_});
    return known(position_) ? iota : out_.apply(Op::IntAdd, out_.broadcast(position_, width_), iota);
  }

  /// The lanes of a part whose numbers are in [begin, end), or kNone for all.
  NodeId lanes_within(std::int64_t begin, std::int64_t end, int part) {
    if (const auto position = known(position_)) {
      const auto below = [&](std::int64_t lane) {
        return (1 << std::clamp<std::int64_t>(lane - *position - std::int64_t{part} * width_, 0, width_)) - 1;
      };
      const int bits = below(end) & ~below(begin);
      return bits == (1 << width_) - 1 ? kNone : out_.constant(Type::Bool, width_, bits);
    }
    if (end <= std::max(begin, stretch_.begin) || begin >= stretch_end())
      return out_.constant(Type::Bool, width_, 0);
    const auto is_below = [&](NodeId a, NodeId b) { return out_.apply(Op::IntLess, a, b); };
    const NodeId lanes = lane_numbers(part);
    return both(end < stretch_end() ? is_below(lanes, out_.integer(end, width_)) : kNone,
                begin > stretch_.begin ? is_below(out_.integer(begin - 1, width_), lanes) : kNone);
  }

  [[nodiscard]] std::int64_t stretch_end() const {
    return stretch_.begin + stretch_.groups * stretch_.parts * width_;
  }

  NodeId both(NodeId a, NodeId b) {
    return a == kNone || b == kNone ? std::max(a, b) : out_.apply(Op::And, a, b);
  }

  /// The lanes of a part that an instruction acts on, or kNone for all.
  NodeId mask_of(const Instruction& instruction, int part) {
    const NodeId mask = instruction.mask != kNone ? operand(instruction.mask, true)[part] : kNone;
    if (!stretch_.ragged) return mask;
    const std::int64_t end = instruction.kind == Kind::LoadRun ? instruction.end : lane_count_;
    return both(mask, lanes_within(instruction.begin, end, part));
  }

  NodeId buffer(const Instruction& instruction) {
    return out_.share({.kind = Node::Kind::Buffer, .type = Type::Int, .subject = instruction.subject});
  }

  /// Small constants go into the offset, where they fold into the addressing mode.
  Address moved(const Address& address, NodeId index) {
    constexpr std::int64_t kFarthest = 1 << 26;
    if (const auto distance = known(index); distance && *distance > -kFarthest && *distance < kFarthest)
      return {address.base, address.offset + *distance};
    return {out_.share(
                {.kind = Node::Kind::Element, .type = Type::Int, .operands = {address.base, index, kNone}}),
            address.offset};
  }

  Address address_of(const Instruction& instruction, int part) {
    const Address first = moved({buffer(instruction)}, scalar(instruction.operands[0]));
    return instruction.varying
               ? moved({first.base, first.offset + std::int64_t{part} * width_}, position_for(instruction))
               : first;
  }

  /// A load that is masked off takes a hundred cycles if its page is not mapped. So a group that is outside a
  /// load's window goes to the nearest one inside.
  NodeId position_for(const Instruction& access) {
    if (!stretch_.ragged || access.kind != Kind::LoadRun || known(position_)) return position_;
    const std::int64_t group = std::int64_t{stretch_.parts} * width_;
    const auto group_of = [&](std::int64_t lane) { return lane - (lane - stretch_.begin) % group; };
    NodeId position = position_;
    if (access.begin >= stretch_.begin + group)
      position = out_.larger(position, out_.integer(group_of(access.begin)));
    if (access.end <= stretch_end() - group)
      position = out_.apply(Op::IntMin, position, out_.integer(group_of(access.end - 1)));
    return position;
  }

  /// A vector as wide as a cache line costs two loads unless it starts on one. A stencil's neighbours are
  /// cheaper to cut from whole lines, which they share. Buffers start on a line, so that reads nothing
  /// unmapped.
  int shift_within_line(const Instruction& load) {
    constexpr int kLine = 8;
    const bool is_neighbour = load.begin > 0 || load.end < lane_count_;
    return is_neighbour && width_ == kLine
               ? static_cast<int>(known(scalar(load.operands[0])).value_or(0) & (kLine - 1))
               : 0;
  }

  NodeId expand_load(const Instruction& instruction, int part) {
    const std::uint8_t width = width_of(instruction.varying);
    if (!stretch_.ragged && is_edge_load(instruction, lane_count_))
      return out_.constant(Type::Real, width, 0);
    const NodeId mask = instruction.varying ? mask_of(instruction, part) : kNone;
    if (mask != kNone && known(mask) == 0) return out_.constant(Type::Real, width, 0);
    const bool is_run = instruction.kind == Kind::LoadRun;
    if (instruction.varying && !is_run) {
      return out_.add({.kind = Node::Kind::Gather,
                       .width = width,
                       .operands = {buffer(instruction), values_[instruction.operands[0]][part], kNone},
                       .mask = mask});
    }
    const Address address = address_of(instruction, part);
    const auto load = [&](int distance) {
      return out_.add({.kind = Node::Kind::Load,
                       .width = width,
                       .operands = {address.base, kNone, kNone},
                       .mask = mask,
                       .subject = address.offset + distance});
    };
    const int shift = is_run && mask == kNone ? shift_within_line(instruction) : 0;
    if (shift == 0) return load(0);
    return out_.add({.kind = Node::Kind::Align,
                     .width = width,
                     .operands = {load(-shift), load(width - shift), kNone},
                     .subject = shift});
  }

  void expand_store(const Instruction& instruction, int part) {
    const NodeId value = operand(instruction.operands[1], instruction.varying)[part];
    Node store{.width = width_of(instruction.varying),
               .mask = instruction.varying ? mask_of(instruction, part) : kNone};
    if (instruction.varying && instruction.kind == Kind::Store) {
      store.kind = Node::Kind::Scatter;
      store.operands = {buffer(instruction), values_[instruction.operands[0]][part], value};
    } else {
      const Address address = address_of(instruction, part);
      store.kind = Node::Kind::Store;
      store.operands = {address.base, value, kNone};
      store.subject = address.offset;
    }
    out_.add(store);
  }

  NodeId blend(NodeId mask, NodeId chosen, NodeId other) {
    if (mask == kNone) return chosen;
    if (out_[chosen].type != Type::Bool) return out_.apply(Op::Select, mask, chosen, other);
    const NodeId kept = out_.apply(Op::And, out_.apply(Op::Not, mask), other);
    return out_.apply(Op::Or, out_.apply(Op::And, mask, chosen), kept);
  }

  void expand_set(const Instruction& instruction, int part) {
    const Variable& variable = local(instruction.subject, part);
    const NodeId value = operand(instruction.operands[0], instruction.varying)[part];
    if (instruction.mask == kNone) return out_.set(variable, value);
    const NodeId mask = operand(instruction.mask, true)[part];
    out_.set(variable, blend(mask, value, out_.get(variable)));
  }

  void expand_reduce(int id, const Instruction& instruction, int part) {
    const std::vector<Variable>& partials = partials_[id];
    const Variable& partial = partials[part % partials.size()];
    const NodeId before = out_.get(partial);
    const NodeId after = out_.apply(instruction.op, operand(instruction.operands[0], true)[part], before);
    out_.set(partial, blend(mask_of(instruction, part), after, before));
  }

  /// The operand of Any or Share, false in the lanes past the end.
  Parts conditions(const Instruction& instruction) {
    return each_part(true, [&](int part) {
      return both(mask_of(instruction, part), values_[instruction.operands[0]][part]);
    });
  }

  NodeId count(NodeId mask) {
    return out_.add({.kind = Node::Kind::Count, .type = Type::Int, .operands = {mask, kNone, kNone}});
  }

  NodeId any(NodeId mask) { return out_.apply(Op::IntLess, out_.integer(0), count(mask)); }

  /// A branch on `any` looks at its mask directly.
  NodeId branch_condition(int id) {
    if (function_.instructions[id].kind != Kind::Any) return scalar(id);
    return out_[out_[scalar(id)].operands[1]].operands[0];
  }

  NodeId expand_share(const Instruction& instruction) {
    const Parts masks = conditions(instruction);
    const auto real = [&](double x) { return out_.constant(Type::Real, 1, std::bit_cast<std::int64_t>(x)); };
    // Counting in the low bits of 2^52 converts to a double.
    NodeId total = out_.integer(std::bit_cast<std::int64_t>(0x1p52));
    for (int part = 0; part < masks.size(); ++part) total = out_.apply(Op::IntAdd, total, count(masks[part]));
    const NodeId lanes = out_.apply(Op::Subtract, out_.apply(Op::FromBits, total), real(0x1p52));
    return out_.apply(Op::Multiply, lanes, real(1.0 / (masks.size() * width_)));
  }

  NodeId first(NodeId vector) {
    const Type type = out_[vector].type;
    if (type == Type::Bool) return any(both(vector, out_.constant(type, width_, 1)));
    return out_.add({.kind = Node::Kind::First, .type = type, .operands = {vector, kNone, kNone}});
  }

  Parts expand_apply(const Instruction& instruction) {
    if (const auto lanes = lanes_that_pass(function_, instruction)) {
      if (lanes->first <= stretch_.begin && stretch_end() <= lanes->second)
        return Parts(out_.constant(Type::Bool, width_, -1), stretch_.parts);
    }
    std::array<Parts, 3> operands;
    std::size_t arity = 0;
    instruction.for_each_input([&](int input) { operands[arity++] = operand(input, instruction.varying); });
    const Parts result = out_.apply(instruction.op, std::span(operands).first(arity));
    for (int part = 1; part < result.size(); ++part)
      out_[result[part]].part = static_cast<std::uint8_t>(part);
    return result;
  }

  Parts expand_instruction(int id, const Instruction& instruction) {
    const bool varying = instruction.varying;
    const int parts = varying ? stretch_.parts : 1;
    const auto body = [&] { expand_region(instruction.body); };
    switch (instruction.kind) {
      case Kind::Constant: return Parts(out_.constant(instruction.type, 1, instruction.subject));
      case Kind::Apply: return expand_apply(instruction);
      case Kind::Get:
        return each_part(varying, [&](int part) { return out_.get(local(instruction.subject, part)); });
      case Kind::Load:
      case Kind::LoadRun: return each_part(varying, [&](int part) { return expand_load(instruction, part); });
      case Kind::Any: return Parts(any(out_.merge(conditions(instruction))));
      case Kind::Share: return Parts(expand_share(instruction));
      case Kind::First: return Parts(first(scalar(instruction.operands[0])));
      case Kind::Set:
        for (int part = 0; part < parts; ++part) expand_set(instruction, part);
        break;
      case Kind::Store:
      case Kind::StoreRun:
        for (int part = 0; part < parts; ++part) expand_store(instruction, part);
        break;
      case Kind::Reduce:
        for (int part = 0; part < parts; ++part) expand_reduce(id, instruction, part);
        break;
      case Kind::Call: out_.add({.kind = Node::Kind::Call, .subject = instruction.subject}); break;
      case Kind::CallBack:
        out_.add({.kind = Node::Kind::CallBack, .operands = {buffer(instruction), kNone, kNone}});
        break;
      case Kind::If: out_.only_if(branch_condition(instruction.operands[0]), body); break;
      case Kind::Repeat:
        out_.loop([&] {
          body();
          return branch_condition(instruction.operands[0]);
        });
        break;
      case Kind::For:
        out_.counted_loop(0, 1, instruction.end, [&](NodeId counter) {
          values_[id] = Parts(counter);
          body();
        });
        break;
      case Kind::Lanes: front_ ? expand_strip(id, *front_) : expand_lanes(id); break;
    }
    return {};
  }

  void expand_region(int region) {
    const std::span<const int> ids = function_.regions[region];
    for (std::size_t next = 0; next < ids.size();) {
      const Wave wave = front_ ? Wave() : find_wave(function_, ids.subspan(next));
      if (wave.instructions > 0) {
        expand_wave(ids.subspan(next, wave.instructions), wave);
      } else {
        values_[ids[next]] = expand_instruction(ids[next], function_.instructions[ids[next]]);
      }
      next += std::max<std::size_t>(wave.instructions, 1);
    }
  }

  template <class Visit>
  void for_each_reduction(int loop, Visit visit) {
    function_.walk(function_.instructions[loop].body, [&](int id, const Instruction& instruction) {
      if (instruction.kind == Kind::Reduce) visit(id);
    });
  }

  LanePlan enter_lanes(int id) {
    LanePlan plan = plan_lanes(function_, function_.instructions[id], widest_);
    width_ = static_cast<std::uint8_t>(plan.width);
    lane_count_ = function_.instructions[id].end;
    return plan;
  }

  void start_reductions(int id) {
    for_each_reduction(id, [&](int reduction) { start_reduction(reduction); });
  }

  void finish_reductions(int id) {
    for_each_reduction(id, [&](int reduction) { finish_reduction(reduction); });
  }

  void expand_lanes(int id) {
    const LanePlan plan = enter_lanes(id);
    start_reductions(id);
    for (const Stretch& stretch : plan.stretches) expand_stretch(id, stretch);
    finish_reductions(id);
  }

  void expand_group(int id, const Stretch& stretch, NodeId position) {
    stretch_ = stretch;
    position_ = position;
    values_[id] = each_part(true, [&](int part) { return lane_numbers(part); });
    expand_region(function_.instructions[id].body);
  }

  void expand_stretch(int id, const Stretch& stretch) {
    out_.counted_loop(stretch.begin, std::int64_t{stretch.parts} * width_, stretch.groups,
                      [&](NodeId position) { expand_group(id, stretch, position); });
  }

  void expand_wave(std::span<const int> ids, const Wave& wave) {
    std::vector<int> loops;
    for (const int id : ids) {
      const Instruction& instruction = function_.instructions[id];
      if (instruction.body == kNone) {
        values_[id] = expand_instruction(id, instruction);
        continue;
      }
      loops.push_back(id);
      if (instruction.kind == Kind::Lanes) enter_lanes(id);
      start_reductions(id);
    }
    front_.emplace(out_, wave, windowed_wave(function_) ? function_.window : kNone);
    front_->advance([&] {
      for (const int id : loops) expand_instruction(id, function_.instructions[id]);
    });
    front_.reset();
    for (const int id : loops) finish_reductions(id);
  }

  void expand_strip(int id, const WaveFront& front) {
    front.cover_strip([&](NodeId begin, NodeId end) {
      for (const Stretch& stretch : enter_lanes(id).stretches) {
        const std::int64_t stride = std::int64_t{stretch.parts} * width_;
        const NodeId from = stretch.begin == 0 ? begin : out_.larger(begin, out_.integer(stretch.begin));
        const NodeId to = out_.apply(Op::IntMin, end, out_.integer(stretch.begin + stretch.groups * stride));
        out_.only_if(out_.apply(Op::IntLess, from, to), [&] {
          if (stretch.groups == 1) return expand_stretch(id, stretch);
          out_.range_loop(from, to, stride, [&](NodeId position) { expand_group(id, stretch, position); });
        });
      }
    });
  }

  void start_reduction(int id) {
    const double neutral = function_.instructions[id].op == Op::Add ? 0.0 : -HUGE_VAL;
    // A short loop leaves the upper partial sums neutral, and adding those would change nothing.
    const auto lanes = std::min<std::uint64_t>(ir::kPartialSums, std::bit_ceil<std::uint64_t>(lane_count_));
    partials_[id].clear();
    for (std::uint64_t lane = 0; lane < lanes; lane += width_) {
      partials_[id].push_back(out_.new_variable(Type::Real, width_));
      out_.set(partials_[id].back(), out_.constant(Type::Real, width_, std::bit_cast<std::int64_t>(neutral)));
    }
  }

  void finish_reduction(int id) {
    const Instruction& instruction = function_.instructions[id];
    std::vector<NodeId> parts;
    for (const Variable& partial : partials_[id]) parts.push_back(out_.get(partial));
    for (std::size_t half = parts.size() / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) parts[i] = out_.apply(instruction.op, parts[i], parts[i + half]);
    }
    NodeId total = parts[0];
    for (int half = width_ / 2; half > 0; half /= 2) {
      const NodeId upper = out_.add(
          {.kind = Node::Kind::Align, .width = width_, .operands = {total, total, kNone}, .subject = half});
      total = out_.apply(instruction.op, total, upper);
    }
    out_.set(local(instruction.subject, 0), first(total));
  }

  const ir::Function& function_;
  int widest_;
  VectorWriter out_;
  std::vector<Parts> values_;
  std::vector<std::array<Variable, kMostParts>> locals_;
  std::map<int, std::vector<Variable>> partials_;
  std::optional<WaveFront> front_;

  // The Lanes loop that is being expanded.
  std::uint8_t width_ = 1;
  std::int64_t lane_count_ = 0;
  Stretch stretch_;
  NodeId position_ = kNone;
};

}  // namespace

VectorCode expand_lanes(const ir::Function& function, int width) {
  VectorCode code;
  const LaneExpansion expansion(function, width, code);
  return code;
}

}  // namespace orrery::backend
