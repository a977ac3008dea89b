#include "ir/builder.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace orrery::ir {

namespace {

using Kind = Instruction::Kind;

/// Loops this short cost less written out.
constexpr std::size_t kUnrolled = 3;
constexpr std::size_t kUsualLength = 512;

/// Never 0. Of two instructions with one hash, only the later is shared.
[[gnu::always_inline]] inline std::size_t hash_of(const Instruction& instruction) {
  // The products do not wait for each other.
  const auto scattered = [](std::int64_t word, std::size_t factor) {
    return static_cast<std::size_t>(word) * factor;
  };
  const auto [a, b, c] = instruction.operands;
  const int form = static_cast<int>(instruction.kind) << 16 | static_cast<int>(instruction.op) << 8 |
                   static_cast<int>(instruction.type);
  return (std::rotl(scattered(instruction.subject, 0x9E3779B97F4A7C15), 29) +
          scattered(form, 0xD6E8FEB86659FD92) + scattered(a, 0xBF58476D1CE4E5BA) +
          scattered(b, 0x94D049BB133111EA) + scattered(c, 0xC2B2AE3D27D4EB4E) +
          scattered(instruction.mask, 0x165667B19E3779FA) +
          scattered(instruction.begin + (instruction.end << 32), 0x27D4EB2F165667C6)) |
         1;
}

}  // namespace

Builder::Builder(std::string name) : scopes_(1), shared_(kUsualLength) {
  function_.name = std::move(name);
  function_.instructions.reserve(kUsualLength);
  depths_.reserve(kUsualLength);
}

Function Builder::finish() {
  remove_dead_code(function_);
  return std::move(function_);
}

int Builder::id_of(const Value& value) {
  if (!value.is_constant()) return static_cast<int>(value.bits_);
  return share_instruction({.type = value.type_, .subject = static_cast<std::int64_t>(value.bits_)});
}

Value Builder::value_of(int id) {
  const Instruction& instruction = function_.instructions[id];
  if (instruction.kind == Kind::Constant) return Value::constant(instruction.type, instruction.subject);
  Value value = Value::constant(instruction.type, id);
  value.builder_ = this;
  value.varying_ = instruction.varying;
  return value;
}

int Builder::create(const Instruction& instruction, std::size_t depth) {
  function_.instructions.push_back(instruction);
  depths_.push_back(depth);
  return static_cast<int>(depths_.size()) - 1;
}

int Builder::append(const Instruction& instruction) {
  const int id = create(instruction, scopes_.size() - 1);
  function_.regions[scopes_.back().region].push_back(id);
  return id;
}

int Builder::share_instruction(const Instruction& instruction) {
  Shared& known = shared_[hash_of(instruction)];
  if (known.id != kNone && depths_[known.id] < scopes_.size() &&
      scopes_[depths_[known.id]].region == known.region && function_.instructions[known.id] == instruction)
    return known.id;
  std::size_t depth = 0;
  instruction.for_each_input([&](int input) { depth = std::max(depth, depths_[input]); });
  // It leaves every loop that it does not depend on, but no other If, where it may seldom be needed.
  while (instruction.kind != Kind::Constant && depth + 1 < scopes_.size() && !scopes_[depth + 1].is_loop)
    ++depth;
  known = {create(instruction, depth), scopes_[depth].region};
  function_.regions[known.region].push_back(known.id);
  return known.id;
}

/// Flags are kept as numbers. Comparing one that was just made from a condition gives that condition back.
std::optional<Value> Builder::flag_test(Op op, const Value& a, const Value& b) {
  if ((op != Op::Less && op != Op::LessEqual && op != Op::Equal) || a.is_constant() == b.is_constant())
    return std::nullopt;
  const Instruction flag = function_.instructions[id_of(a.is_constant() ? b : a)];
  if (flag.kind != Kind::Apply || flag.op != Op::Select) return std::nullopt;
  const Value condition = value_of(flag.operands[0]);
  const Value yes = value_of(flag.operands[1]);
  const Value no = value_of(flag.operands[2]);
  if (!yes.is_constant() && !no.is_constant()) return std::nullopt;
  const auto test = [&](const Value& x) {
    return a.is_constant() ? Value::apply(op, a, x) : Value::apply(op, x, b);
  };
  const bool yes_is_known = yes.is_constant();
  const Value taken = yes_is_known ? condition : !condition;
  const Value otherwise = test(yes_is_known ? no : yes);
  const Value not_taken = yes_is_known ? !condition : condition;
  return test(yes_is_known ? yes : no).is(Value::truth(true)) ? taken || otherwise : not_taken && otherwise;
}

Value Builder::apply(Op op, const Value& a, const Value& b, const Value& c) {
  if (const auto condition = flag_test(op, a, b)) return *condition;
  if (op == Op::IntAdd && a.varying() != b.varying()) {
    // Sums are kept in the form lane + offset, by which a run of memory is recognised.
    const Value& uniform = a.varying() ? b : a;
    if (const auto offset = offset_from_lane(a.varying() ? a : b)) {
      const int sum = id_of(int_add(*offset, uniform));
      return pure({.kind = Kind::Apply,
                   .op = op,
                   .type = Type::Int,
                   .varying = true,
                   .operands = {lane_, sum, kNone}});
    }
  }
  const Signature& meaning = signature(op);
  Instruction instruction{.kind = Kind::Apply, .op = op, .type = meaning.result};
  const std::array operands = {&a, &b, &c};
  for (int i = 0; i < meaning.arity; ++i) {
    instruction.operands[i] = id_of(*operands[i]);
    instruction.varying = instruction.varying || operands[i]->varying();
  }
  return pure(instruction);
}

std::optional<Value> Builder::offset_from_lane(const Value& index) {
  if (!index.varying()) return std::nullopt;
  if (id_of(index) == lane_) return Value::integer(0);
  const Instruction& sum = function_.instructions[id_of(index)];
  if (sum.kind != Kind::Apply || sum.op != Op::IntAdd || sum.operands[0] != lane_) return std::nullopt;
  const Value offset = value_of(sum.operands[1]);
  return offset.varying() ? std::nullopt : std::optional(offset);
}

int Builder::mask_id() { return scopes_.back().mask.is_constant() ? kNone : id_of(scopes_.back().mask); }

Local Builder::local(Value initial, bool uniform) {
  Local local;
  local.builder_ = this;
  local.id_ = static_cast<int>(function_.locals.size());
  function_.locals.push_back({initial.type(), in_lanes() && !uniform});
  // No lane has an earlier value to keep.
  const Value mask = std::exchange(scopes_.back().mask, Value::truth(true));
  local.set(initial);
  scopes_.back().mask = mask;
  return local;
}

Local Builder::lasting_local(bool uniform) {
  const bool varying = in_lanes() && !uniform;
  Local local;
  local.builder_ = this;
  local.id_ = static_cast<int>(function_.locals.size());
  function_.locals.push_back({Type::Real, varying});
  const std::size_t depth = varying ? depths_[lane_] : 0;
  const int start = create(
      {.kind = Kind::Set, .varying = varying, .operands = {id_of(0.0), kNone, kNone}, .subject = local.id_},
      depth);
  function_.regions[scopes_[depth].region].push_back(start);
  return local;
}

Value Builder::get(int local) {
  for (const Scope& scope : std::views::reverse(scopes_)) {
    const std::optional<Value>* found = scope.locals.find(local + 1);
    if (found != nullptr && found->has_value()) return **found;
    if (found != nullptr || scope.is_loop) break;
  }
  const LocalType type = function_.locals[local];
  const Value value =
      value_of(append({.kind = Kind::Get, .type = type.type, .varying = type.varying, .subject = local}));
  scopes_.back().locals[local + 1] = value;
  return value;
}

void Builder::set(int local, const Value& value) {
  const LocalType type = function_.locals[local];
  if (value.type() != type.type || (value.varying() && !type.varying)) {
    throw std::logic_error("a value does not fit the local that it is assigned to");
  }
  append({.kind = Kind::Set,
          .type = type.type,
          .varying = type.varying,
          .operands = {id_of(value), kNone, kNone},
          .mask = type.varying ? mask_id() : kNone,
          .subject = local});
  scopes_.back().locals[local + 1] = value;
  scopes_.back().assigned.push_back(local);
}

void Builder::remember(const Instruction& load, int id) {
  latest_loads_[hash_of(load)] = loads_.size();
  loads_.push_back({load, id});
}

Value Builder::read(const Instruction& instruction, Buffer buffer) {
  if (buffer.read_only) return pure(instruction);
  const std::size_t* latest = latest_loads_.find(hash_of(instruction));
  if (latest != nullptr && *latest >= std::max(oldest_load_, oldest_loads_[buffer.id + 1]) &&
      loads_[*latest].load == instruction)
    return value_of(loads_[*latest].id);
  remember(instruction, append(instruction));
  return value_of(loads_.back().id);
}

Instruction Builder::load_instruction(Buffer buffer, const Value& index) {
  if (const auto offset = offset_from_lane(index)) {
    // The lane is an operand only to keep the load in its loop.
    return {.kind = Kind::LoadRun,
            .varying = true,
            .operands = {id_of(*offset), lane_, kNone},
            .subject = buffer.id,
            .end = function_.instructions[lane_].end};
  }
  return {.kind = Kind::Load,
          .varying = index.varying(),
          .operands = {id_of(index), kNone, kNone},
          .mask = index.varying() ? mask_id() : kNone,
          .subject = buffer.id};
}

Value Builder::load(Buffer buffer, const Value& index) {
  return read(load_instruction(buffer, index), buffer);
}

Value Builder::load_within(Buffer buffer, const Value& index, const Value& counter, std::int64_t begin,
                           std::int64_t end) {
  if (offset_from_lane(index) && id_of(counter) == lane_) {
    Instruction run = load_instruction(buffer, index);
    run.begin = begin;
    run.end = std::min(end, run.end);
    return read(run, buffer);
  }
  const Local result = local(0.0);
  const Value position = to_real(counter);
  buffer.read_only = false;  // The load must not be hoisted past its test
  when(position >= static_cast<double>(begin) && position < static_cast<double>(end),
       [&] { result.set(load(buffer, index)); });
  return result.get();
}

void Builder::store(Buffer buffer, const Value& index, const Value& value) {
  const auto offset = offset_from_lane(index);
  append({.kind = offset ? Kind::StoreRun : Kind::Store,
          .varying = index.varying(),
          .operands = {id_of(offset.value_or(index)), id_of(value), kNone},
          .mask = index.varying() && !buffer.is_workspace ? mask_id() : kNone,
          .subject = buffer.id});
  oldest_loads_[buffer.id + 1] = loads_.size();
  // Reading it back needs no load.
  if (value.varying() == index.varying()) remember(load_instruction(buffer, index), id_of(value));
}

void Builder::nest(Instruction instruction, const std::function<void(int id)>& body) {
  instruction.body = static_cast<int>(function_.regions.size());
  function_.regions.emplace_back();
  const Value mask = scopes_.back().mask;
  scopes_.push_back({.region = instruction.body, .is_loop = instruction.kind != Kind::If, .mask = mask});
  const int id = create(instruction, scopes_.size() - 1);
  forget_loads();
  body(id);

  std::vector<int> assigned = std::move(scopes_.back().assigned);
  scopes_.pop_back();
  Scope& outer = scopes_.back();
  for (const int local : assigned) outer.locals[local + 1] = std::nullopt;
  outer.assigned.insert(outer.assigned.end(), assigned.begin(), assigned.end());
  forget_loads();
  // Last, so that what was hoisted comes before it.
  function_.regions[outer.region].push_back(id);
}

void Builder::when(const Value& condition, const Body& body) {
  if (condition.is_constant()) {
    if (condition.is(Value::truth(true))) body();
    return;
  }
  const Value mask = condition.varying() ? scopes_.back().mask && condition : scopes_.back().mask;
  nest({.kind = Kind::If, .operands = {id_of(any(condition)), kNone, kNone}}, [&](int /*id*/) {
    scopes_.back().mask = mask;
    body();
  });
}

void Builder::repeat(const std::function<Value()>& body) {
  if (!in_lanes()) {
    repeat_together(body);
    return;
  }
  const Local running = local(scopes_.back().mask);
  repeat_together([&] {
    scopes_.back().mask = running.get();
    const Value again = body();
    const Value remaining = std::exchange(scopes_.back().mask, Value::truth(true)) && again;
    running.set(remaining);
    return any(remaining);
  });
}

void Builder::repeat_together(const std::function<Value()>& body) {
  nest({.kind = Kind::Repeat}, [&](int id) {
    const int condition = id_of(body());
    function_.instructions[id].operands[0] = condition;
  });
}

void Builder::count(std::size_t passes, const IndexedBody& body) {
  if (passes <= kUnrolled) {
    for (std::size_t pass = 0; pass < passes; ++pass) body(Value::integer(pass));
    return;
  }
  nest({.kind = Kind::For, .type = Type::Int, .end = static_cast<std::int64_t>(passes)},
       [&](int id) { body(value_of(id)); });
}

void Builder::lanes(std::size_t passes, const IndexedBody& body) {
  if (in_lanes() || passes <= kUnrolled) {
    count(passes, body);
    return;
  }
  nest({.kind = Kind::Lanes, .type = Type::Int, .varying = true, .end = static_cast<std::int64_t>(passes)},
       [&](int id) {
         lane_ = id;
         body(value_of(id));
         lane_ = kNone;
       });
}

Value Builder::reduce(Op op, std::size_t passes, const std::function<Value(const Value& index)>& term) {
  return reduce(op, passes, 1, [&](const Value& index, std::size_t /*result*/) { return term(index); })[0];
}

std::vector<Value> Builder::reduce(
    Op op, std::size_t passes, std::size_t results,
    const std::function<Value(const Value& index, std::size_t result)>& terms) {
  std::vector<Local> totals(results);
  for (Local& total : totals) total = local(op == Op::Add ? 0.0 : -std::numeric_limits<double>::infinity());
  const bool is_sequential = in_lanes() || passes <= kUnrolled;
  lanes(passes, [&](const Value& index) {
    for (std::size_t result = 0; result < results; ++result) {
      const Value term = terms(index, result);
      const Local& total = totals[result];
      if (is_sequential) {
        total.set(Value::apply(op, term, total.get()));
        continue;
      }
      append({.kind = Kind::Reduce,
              .op = op,
              .varying = true,
              .operands = {id_of(term), kNone, kNone},
              .subject = total.id_});
      scopes_.back().assigned.push_back(total.id_);
    }
  });
  std::vector<Value> values(results);
  std::ranges::transform(totals, values.begin(), &Local::get);
  return values;
}

void Builder::call(int function) {
  append({.kind = Kind::Call, .subject = function});
  forget_loads();
}

void Builder::call_back(Buffer callback) {
  append({.kind = Kind::CallBack, .subject = callback.id});
  forget_loads();
}

Value Builder::across_lanes(Kind kind, Type type, const Value& value) {
  return pure({.kind = kind, .type = type, .operands = {id_of(value), kNone, kNone}});
}

Value Builder::any(const Value& condition) {
  return condition.varying() ? across_lanes(Kind::Any, Type::Bool, scopes_.back().mask && condition)
                             : condition;
}

Value Builder::share(const Value& condition) {
  return condition.varying() ? across_lanes(Kind::Share, Type::Real, scopes_.back().mask && condition)
                             : indicator(condition);
}

Value Builder::first(const Value& value) {
  return value.varying() ? across_lanes(Kind::First, value.type(), value) : value;
}

}  // namespace orrery::ir
