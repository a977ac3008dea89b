#include "script/expressions/emitter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/formulas.hpp"

namespace orrery::script {
namespace {

using ir::Value;

constexpr int kDeepest = 200;

template <class T>
bool contains(const std::vector<T>& set, const std::type_identity_t<T>& member) {
  return std::ranges::find(set, member) != set.end();
}

template <class T>
void insert(std::vector<T>& set, const std::type_identity_t<T>& member) {
  if (!contains(set, member)) set.push_back(member);
}

template <class T>
const T* find(const std::vector<std::pair<Cell, T>>& table, Cell cell) {
  const auto found = std::ranges::find(table, cell, &std::pair<Cell, T>::first);
  return found != table.end() ? &found->second : nullptr;
}

Value all_of(const std::vector<Value>& conditions) {
  return std::accumulate(conditions.begin(), conditions.end(), Value::truth(true), std::logical_and());
}

}  // namespace

void Usage::add(const Usage& other) {
  for (const Cell cell : other.reads) insert(reads, cell);
  for (const Cell cell : other.writes) insert(writes, cell);
  for (double* storage : other.indexed) insert(indexed, storage);
  for (const model::Symbol* symbol : other.assigned) insert(assigned, symbol);
  terms += other.terms;
  is_plain = is_plain && other.is_plain;
  calls_back = calls_back || other.calls_back;
}

void Emitter::admit(algebra::Index terms) {
  usage_.terms += static_cast<int>(terms);
  if (usage_.terms > kMostTerms || depth_ == kDeepest) throw Declined();
}

/// The builder drops an added constant 0, although -0 + 0 is 0. So it is not told of this one.
Value Emitter::zero() { return builder_.load({.id = scratch_.id, .read_only = true}, Value::integer(0)); }

Value Emitter::operator()(const Real& x) {
  admit(1);
  ++depth_;
  const Value value = x.slot_ != nullptr ? get({x.slot_}) : x.tree_ ? x.tree_.emit(*this) : x.constant_;
  --depth_;
  return opaque(value);
}

Value Emitter::uniform(const model::Random& random) {
  usage_.is_plain = false;
  drawn_ = model::formulas::jumped(present_stream(), model::Jump::over(random.generator, 1));
  return model::formulas::uniform(random.generator, *drawn_);
}

void Emitter::require(const Value& condition) {
  if (condition.is(Value::truth(true))) return;
  usage_.is_plain = false;
  const auto is_same = [&](const Value& other) { return other.is(condition); };
  if (std::ranges::none_of(established_, is_same) && std::ranges::none_of(conditions_, is_same))
    conditions_.push_back(condition);
}

Value Emitter::only_if(const Value& condition, const std::function<Value()>& value) {
  const Value stream = present_stream();
  std::vector<Value> earlier = std::exchange(conditions_, {});
  const Value result = value();
  const Value is_valid = all_of(std::exchange(conditions_, std::move(earlier)));
  require(!condition || is_valid);
  if (drawn_ && !drawn_->is(stream)) drawn_ = bits(select(condition, from_bits(*drawn_), from_bits(stream)));
  return result;
}

void Emitter::settle(const Body& rest) {
  const std::vector<Value> conditions = std::exchange(conditions_, {});
  const std::optional<Value> drawn = std::exchange(drawn_, std::nullopt);
  const ByCell<Value> assignments = std::exchange(assignments_, {});
  const Body store = std::exchange(store_, nullptr);
  established_.insert(established_.end(), conditions.begin(), conditions.end());
  builder_.when(all_of(conditions), [&] {
    if (drawn) stream_.set(*drawn);
    for (const auto& [cell, value] : assignments) set(cell, value);
    if (store) store();
    rest();
  });
  established_.resize(established_.size() - conditions.size());
}

void Emitter::settle_if(const Value& condition) {
  for (const auto& [cell, value] : std::exchange(assignments_, {}))
    set(cell, select(condition, value, get(cell)));
}

ir::Buffer Emitter::buffer(double* address) {
  insert(buffers_, address);
  return {static_cast<int>(std::ranges::find(buffers_, address) - buffers_.begin())};
}

ir::Buffer Emitter::indexed(double* storage) {
  insert(usage_.indexed, storage);
  return buffer(storage);
}

Value Emitter::load(Cell first, const Value& index) {
  return builder_.load(indexed(first.storage), int_add(index, Value::integer(first.offset)));
}

void Emitter::assign(Cell first, const Value& index, const Value& value) {
  usage_.is_plain = false;
  store_ = [=, this, buffer = indexed(first.storage)] {
    builder_.store(buffer, int_add(index, Value::integer(first.offset)), value);
  };
}

void Emitter::assign(model::Symbol& scalar, const Value& value) {
  insert(usage_.assigned, &scalar);
  assign(Cell{&scalar.value}, value);
}

void Emitter::assign(Cell cell, const Value& value) {
  insert(usage_.writes, cell);
  assignments_.emplace_back(cell, value);
}

Value Emitter::get(Cell cell) {
  if (const Value* known = find(known_, cell)) return *known;
  insert(usage_.reads, cell);
  if (const ir::Local* local = find(registers_, cell)) return local->get();
  return builder_.load(buffer(cell.storage), Value::integer(cell.offset));
}

void Emitter::set(Cell cell, const Value& value) {
  if (const ir::Local* local = find(registers_, cell)) return local->set(value);
  builder_.store(buffer(cell.storage), Value::integer(cell.offset), value);
}

void Emitter::in_registers(const Usage& usage, const Body& loop) {
  if (usage.calls_back) return loop();
  const std::size_t outer_known = known_.size();
  const std::size_t outer_registers = registers_.size();
  for (const Cell cell : usage.reads) {
    if (!contains(usage.indexed, cell.storage) && !contains(usage.writes, cell))
      known_.emplace_back(cell, get(cell));
  }
  for (const Cell cell : usage.writes) {
    if (!contains(usage.indexed, cell.storage) && find(registers_, cell) == nullptr)
      registers_.emplace_back(cell, builder_.local(get(cell)));
  }
  loop();
  known_.resize(outer_known);
  while (registers_.size() > outer_registers) {
    const auto [cell, local] = registers_.back();
    registers_.pop_back();
    set(cell, local.get());
  }
}

}  // namespace orrery::script
