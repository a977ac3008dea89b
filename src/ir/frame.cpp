#include "ir/frame.hpp"

#include <stdexcept>

namespace orrery::ir {

using Kind = Node::Kind;

Frame::Frame(Builder& builder, std::span<const Storage> variables, std::size_t lanes, Value lane)
    : builder_(builder), variables_(variables), lanes_(lanes), lane_(lane), registers_(variables.size()) {
  for (int variable = 0; variable < std::ssize(variables); ++variable) {
    const Storage& storage = variables[variable];
    if (storage.size > 0 || !storage.written || storage.in_memory) continue;
    const Value initial = storage.scratch ? 0.0 : load(variable, Value::integer(0));
    registers_[variable].local =
        builder.local(storage.per_lane ? initial : builder.first(initial), !storage.per_lane);
  }
}

void Frame::save() {
  for (int variable = 0; variable < std::ssize(registers_); ++variable) {
    const auto& [local, is_changed] = registers_[variable];
    if (local && is_changed && !variables_[variable].scratch) {
      builder_.store(buffer_of(variable), address(variable, Value::integer(0)), local->get());
    }
  }
}

void Frame::publish() {
  for (Register& scalar : registers_) scalar.is_changed = true;
  save();
}

const Local* Frame::register_of(int variable) const {
  if (registers_.empty()) return nullptr;
  const std::optional<Local>& local = registers_[variable].local;
  return local ? &*local : nullptr;
}

Buffer Frame::buffer_of(int variable) const {
  const int* home = homes_.find(variable + 1);
  return {.id = variables_[variable].size == 0 ? variables_[variable].scalar_address(variable).first
                                               : (home != nullptr ? *home : variable) + 1,
          .read_only = !variables_[variable].written,
          .is_workspace = variables_[variable].is_workspace};
}

Value Frame::address(int variable, const Value& element) const {
  const Storage& storage = variables_[variable];
  if (storage.size > 0 && !storage.per_lane) return element;
  const Value row =
      int_times(storage.size == 0 ? Value::integer(storage.scalar_address(variable).second) : element,
                Value::integer(storage.pitch(lanes_)));
  return storage.per_lane || storage.written ? int_add(row, lane_) : row;
}

Value Frame::load(int variable, const Value& element) {
  return builder_.load(buffer_of(variable), address(variable, element));
}

Value Frame::get(int variable, const Value& element) {
  const Local* local = register_of(variable);
  return local != nullptr ? local->get() : load(variable, element);
}

void Frame::set(int variable, const Value& value, const Value& element) {
  if (!variables_[variable].written) throw std::logic_error("a constant variable is assigned");
  if (const Local* local = register_of(variable)) {
    registers_[variable].is_changed = true;
    // A shared value may have been computed in every lane.
    return local->set(variables_[variable].per_lane ? value : builder_.first(value));
  }
  builder_.store(buffer_of(variable), address(variable, element), value);
}

Value Frame::get_at_home(int variable, const Value& element) {
  return builder_.load({.id = variable + 1}, address(variable, element));
}

void Frame::set_at_home(int variable, const Value& value, const Value& element) {
  builder_.store({.id = variable + 1}, address(variable, element), value);
}

Frame::Pass Frame::Pass::along(int axis, const Value& index) const {
  Pass inner = *this;
  inner.indices[axis] = index;
  inner.open_axes |= 1U << axis;
  return inner;
}

Value Frame::element_of(const Node& node, Pass& pass) {
  const auto scaled = [](const Value& index, std::int64_t stride) {
    return int_times(index, Value::integer(stride));
  };
  const Access& access = node.access;
  Value element = Value::integer(access.offset);
  if (node.axes == 0 && node.operands.empty()) return element;
  if (!node.operands.empty()) {
    element = int_add(element, scaled(to_int(value_of(node.operands[0], pass)), access.lookup_stride));
  }
  for (const int axis : {0, 1}) element = int_add(element, scaled(pass.indices[axis], access.strides[axis]));
  return element;
}

Value Frame::evaluate(const Expr& expr, const Value& i) {
  Pass pass = Pass().along(0, i);
  return value_of(expr, pass);
}

Value Frame::value_of(const Expr& expr, Pass& pass) {
  if (expr->kind == Kind::Constant) return Value::constant(expr->type, expr->detail);
  if (const Value* found = pass.values.find(&expr.node())) return *found;
  const Value value = compute(expr.node(), pass);
  if (expr.is_shared()) pass.values[&expr.node()] = value;
  return value;
}

Value Frame::load_shifted(const Node& node, Pass& pass) {
  const Access& access = node.access;
  const bool tests_row = access.is_shifted(0);
  Buffer buffer = buffer_of(access.variable);
  const Value place = address(access.variable, element_of(node, pass));
  const auto within = [&](int axis) {
    const auto [begin, end] = access.window(axis);
    return builder_.load_within(buffer, place, pass.indices[axis], begin, end);
  };
  if (!access.is_shifted(1)) return tests_row ? within(0) : builder_.load(buffer, place);
  if (!tests_row) return within(1);
  // The lanes' axis is tested by the load itself, and the other by a branch that the load must not leave.
  const int outer = pass.indices[0].varying() ? 1 : 0;
  const auto [begin, end] = access.window(outer);
  const Value position = to_real(pass.indices[outer]);
  const Local result = builder_.local(0.0);
  buffer.read_only = false;
  builder_.when(position >= static_cast<double>(begin) && position < static_cast<double>(end),
                [&] { result.set(within(1 - outer)); });
  return result.get();
}

Value Frame::compute(const Node& node, Pass& pass) {
  const Access& access = node.access;
  switch (node.kind) {
    case Kind::Index: return pass.indices[node.detail];
    case Kind::Search: return search(node, pass);
    case Kind::Read:
      return access.is_shifted() ? load_shifted(node, pass) : get(access.variable, element_of(node, pass));
    case Kind::Apply: {
      std::array<Value, 3> in;
      for (std::size_t i = 0; i < node.operands.size(); ++i) in[i] = value_of(node.operands[i], pass);
      return Value::apply(node.op, in[0], in[1], in[2]);
    }
    default: throw std::logic_error("a draw or a statistic was left in a model");
  }
}

}  // namespace orrery::ir
