#include "ir/builder.hpp"

namespace orrery::ir {
namespace {

/// An operand that `op` would return unchanged, or a result that needs no instruction.
std::optional<Value> shortcut(Op op, const Value& a, const Value& b, const Value& c) {
  const auto other_than = [&](const Value& neutral) -> std::optional<Value> {
    if (a.is(neutral)) return b;
    if (b.is(neutral)) return a;
    return std::nullopt;
  };
  const auto absorbing = [&](const Value& zero, const Value& neutral) {
    return a.is(zero) || b.is(zero) ? zero : other_than(neutral);
  };
  switch (op) {
    case Op::Add: return other_than(0.0);
    case Op::Multiply: return other_than(1.0);
    case Op::Subtract: return b.is(0.0) ? std::optional(a) : std::nullopt;
    case Op::Divide: return b.is(1.0) ? std::optional(a) : std::nullopt;
    case Op::Fma:
      if (c.is(0.0)) return a * b;
      if (const auto factor = other_than(1.0)) return *factor + c;
      if (const auto factor = other_than(-1.0)) return c - *factor;
      return std::nullopt;
    case Op::And: return absorbing(Value::truth(false), Value::truth(true));
    case Op::Or: return absorbing(Value::truth(true), Value::truth(false));
    case Op::IntAdd: return other_than(Value::integer(0));
    case Op::IntTimes: return absorbing(Value::integer(0), Value::integer(1));
    case Op::Select:
      if (a.is(Value::truth(true)) || b.is(c)) return b;
      return a.is_constant() ? std::optional(c) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

Value Value::apply(Op op, const Value& a, const Value& b, const Value& c) {
  if (const auto result = shortcut(op, a, b, c)) return *result;
  for (const Value* operand : {&a, &b, &c}) {
    if (!operand->is_constant()) return operand->builder_->apply(op, a, b, c);
  }
  return constant(signature(op).result, evaluate(op, a.bits_, b.bits_, c.bits_));
}

std::pair<Value, Value> Value::factors() const {
  if (is_constant()) return {1.0, *this};
  const Instruction instruction = builder_->function_.instructions[bits_];
  if (instruction.kind != Instruction::Kind::Apply) return {1.0, *this};
  const auto operand = [&](int i) { return builder_->value_of(instruction.operands[i]); };
  if (instruction.op == Op::Negate) return {-1.0, operand(0)};
  for (const int side : {0, 1}) {
    if (instruction.op == Op::Multiply && builder_->depths_[instruction.operands[side]] == 0)
      return {operand(side), operand(1 - side)};
  }
  return {1.0, *this};
}

Value Local::get() const { return builder_->get(id_); }

void Local::set(const Value& value) const { builder_->set(id_, value); }

}  // namespace orrery::ir
