#include "backend/vector_writer.hpp"

#include <algorithm>
#include <bit>

#include "ir/arithmetic.hpp"
#include "ir/elementary.hpp"

namespace orrery::backend {
namespace {

using ir::kNone;
using ir::Op;
using Kind = Node::Kind;

Parts apply_to_each(VectorWriter& out, Op op, std::span<const Parts> operands) {
  return Parts::each(operands[0].size(), [&](int part) {
    const auto operand = [&](std::size_t i) { return i < operands.size() ? operands[i][part] : kNone; };
    return out.apply(op, operand(0), operand(1), operand(2));
  });
}

/// Lets the formulas of ir/elementary.hpp write code. Without a writer it is a constant.
struct Formula : ir::Arithmetic<Formula> {
  Formula(double number) : raw(std::bit_cast<std::int64_t>(number)) {}  // NOLINT(google-explicit-constructor)
  Formula(VectorWriter& out, const Parts& parts) : out(&out), parts(parts) {}

  static Formula integer(ir::Int value) {
    Formula constant(std::bit_cast<double>(value));
    constant.type = ir::Type::Int;
    return constant;
  }

  template <Op op, class... Formulas>
  static Formula apply(const Formulas&... operands) {
    return write(op, {&operands...});
  }

  static Formula write(Op op, std::initializer_list<const Formula*> operands) {
    const auto* const model =
        std::ranges::find_if(operands, [](const Formula* f) { return f->out != nullptr; });
    // The formulas apply nothing else to constants alone.
    if (model == operands.end()) return integer((*operands.begin())->raw);
    std::array<Parts, 3> inputs;
    std::ranges::transform(operands, inputs.begin(),
                           [&](const Formula* f) { return f->shaped_like(**model); });
    return {*(*model)->out, apply_to_each(*(*model)->out, op, std::span(inputs).first(operands.size()))};
  }

  [[nodiscard]] Parts shaped_like(const Formula& model) const {
    if (out != nullptr) return parts;
    return Parts(model.out->constant(type, (*model.out)[model.parts[0]].width, raw), model.parts.size());
  }

  VectorWriter* out = nullptr;
  Parts parts;
  std::int64_t raw = 0;
  ir::Type type = ir::Type::Real;
};

/// Has the library replace the lanes of `result` whose argument is unusual.
Parts mend_unusual(VectorWriter& out, Op op, std::span<const Parts> operands, const Parts& unusual,
                   const Parts& result) {
  std::array<VectorWriter::Variable, kMostParts> merged;
  for (int part = 0; part < result.size(); ++part) {
    merged[part] = out.new_variable(ir::Type::Real, out[result[part]].width);
    out.set(merged[part], result[part]);
  }
  const auto mend = [&] {
    const Parts exact = apply_to_each(out, op, operands);
    for (int part = 0; part < result.size(); ++part)
      out.set(merged[part], out.apply(Op::Select, unusual[part], exact[part], result[part]));
  };
  out.only_if(out.merge(unusual), mend, true);
  return Parts::each(result.size(), [&](int part) { return out.get(merged[part]); });
}

template <Op op, class... Operands>
Parts expand(VectorWriter& out, const Operands&... operands) {
  const Parts result = ir::elementary::expand<op>(Formula(out, operands)...).parts;
  if constexpr (ir::elementary::kHasUnusualArguments<op>) {
    return mend_unusual(out, op, std::array{operands...},
                        ir::elementary::is_unusual<op>(Formula(out, operands)...).parts, result);
  }
  return result;
}

}  // namespace

NodeId VectorWriter::share(const Node& node) {
  const auto form =
      static_cast<std::uint64_t>(node.kind) << 8 | static_cast<std::uint64_t>(node.type) << 4 | node.width;
  const Key key = {static_cast<std::uint64_t>(node.operands[0]) << 16 | form,
                   node.is_placeless() ? node.subject : node.operands[1]};
  NodeId& entry = shared_.try_emplace(key, kNone).first;
  if (entry != kNone) return entry;
  if (!node.is_placeless()) scoped_.push_back(key);
  return entry = add(node);
}

NodeId VectorWriter::constant(ir::Type type, int width, std::int64_t bits) {
  return share({.type = type,
                .width = static_cast<std::uint8_t>(width),
                .subject = type == ir::Type::Bool ? bits & ((1 << width) - 1) : bits});
}

NodeId VectorWriter::broadcast(NodeId scalar, int width) {
  const Node source = (*this)[scalar];
  if (source.kind == Kind::Constant)
    return constant(source.type, width, source.type == ir::Type::Bool ? -source.subject : source.subject);
  return share({.kind = Kind::Broadcast,
                .type = source.type,
                .width = static_cast<std::uint8_t>(width),
                .operands = {scalar, kNone, kNone}});
}

NodeId VectorWriter::apply(Op op, NodeId a, NodeId b, NodeId c) {
  return add({.kind = Kind::Apply,
              .op = op,
              .type = op == Op::Select ? (*this)[b].type : ir::signature(op).result,
              .width = (*this)[a].width,
              .operands = {a, b, c}});
}

Parts VectorWriter::apply(Op op, std::span<const Parts> operands) {
#define ORRERY_EXPAND(name, ...) \
  case Op::name: return expand<Op::name>(*this, operands[0]);
  switch (op) {
    ORRERY_EXPANDED_FUNCTIONS(ORRERY_EXPAND)
    case Op::Pow: return expand<Op::Pow>(*this, operands[0], operands[1]);
    default: return apply_to_each(*this, op, operands);
  }
}

NodeId VectorWriter::larger(NodeId a, NodeId b) {
  return apply(Op::BitXor, apply(Op::BitXor, a, b), apply(Op::IntMin, a, b));
}

NodeId VectorWriter::merge(const Parts& conditions) {
  NodeId merged = conditions[0];
  for (int part = 1; part < conditions.size(); ++part) merged = apply(Op::Or, merged, conditions[part]);
  return merged;
}

NodeId VectorWriter::get(const Variable& variable) {
  return add({.kind = Kind::Get,
              .type = variable.type,
              .width = static_cast<std::uint8_t>(variable.width),
              .subject = variable.number});
}

void VectorWriter::set(const Variable& variable, NodeId value) {
  add({.kind = Kind::Set,
       .type = variable.type,
       .width = static_cast<std::uint8_t>(variable.width),
       .operands = {value, kNone, kNone},
       .subject = variable.number});
}

std::size_t VectorWriter::open(const Node& node) {
  add(node);
  return scoped_.size();
}

void VectorWriter::close(const Node& node, std::size_t outside) {
  add(node);
  for (; scoped_.size() > outside; scoped_.pop_back()) shared_[scoped_.back()] = kNone;
}

}  // namespace orrery::backend
