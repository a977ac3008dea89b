#include "integrators/emitter.hpp"

#include <algorithm>

namespace orrery::integrators {

Emitter::Emitter(Kernel& kernel)
    : kernel(kernel),
      model(kernel.model),
      signals(model.signals),
      plan(kernel.plan),
      controls(kernel.controls),
      slices(model) {
  for (const model::Variable& variable : model.variables) {
    kernel.storage.push_back({.size = variable.size,
                              .per_lane = variable.per_lane && plan.lanes > 1,
                              .scratch = variable.lifetime == Lifetime::Scratch});
  }
  for (const model::Equation& equation : model.equations) {
    mark_written(equation.variable());
    const auto passes_made = static_cast<double>(equation.extents[0] * equation.extents[1]);
    kernel.work_per_step += static_cast<double>(weight_of(equation)) * std::max(1.0, passes_made / 8);
  }
  for (const model::State& block : model.states) {
    blocks_by_size_[block.size].push_back(state.size());
    state.push_back(block.variable);
    rate.push_back(block.rate);
    mark_written(block.variable);
    mark_written(block.rate);
  }
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    ir::Storage& table = kernel.storage[i];
    table.rises = i == model.histories || (model.variables[i].is_sorted && !table.written);
  }
  evaluates_first = slices.is_pure && !plan.is_adaptive() && model.zero_crossings.empty() &&
                    model.delays.empty() && model.conditions.empty() &&
                    (!slices.acts_each_step || slices.steps_disturb);
  if (evaluates_first) {
    std::vector<char> is_rate(model.variables.size());
    for (const int variable : rate) is_rate[variable] = 1;
    std::erase_if(slices.instant,
                  [&](const ir::Assignment* equation) { return is_rate[equation->variable()] != 0; });
    for (const int variable : rate) kernel.storage[variable].scratch = true;
    slices.may_disturb = false;
  }
  const std::size_t stages = plan.tableau != nullptr ? plan.tableau->stages : 1;
  is_long = plan.lanes == 1 &&
            weight_of(slices.stage) * stages + weight_of(slices.instant) + weight_of(slices.discrete) >
                (plan.prefers_short_code() ? 1 : 5) * kHeaviestFunction;
}

int Emitter::declare(Lifetime lifetime, std::size_t size, bool per_lane, bool written) {
  const int variable = model.add(lifetime == Lifetime::Restarted ? "clock" : "stepper", lifetime, size);
  model.variables[variable].per_lane = per_lane;
  kernel.storage.push_back({size, written, per_lane && plan.lanes > 1, lifetime == Lifetime::Scratch});
  return variable;
}

int Emitter::parameter(std::size_t size) { return declare(Lifetime::Run, size, false, false); }

int Emitter::control(Lifetime lifetime) { return declare(lifetime, 0, !plan.lockstep, true); }

int Emitter::data(Lifetime lifetime, std::size_t size) {
  return declare(lifetime, size, plan.lanes > 1 || !plan.lockstep, true);
}

Field Emitter::field(Lifetime lifetime) {
  Field field;
  for (const model::State& block : model.states) {
    const bool per_lane = model.variables[block.variable].per_lane;
    field.push_back(declare(lifetime, block.size, per_lane, true));
  }
  return field;
}

void Emitter::mark_written(int variable) { kernel.storage[variable].written = true; }

void Emitter::adopt_new_variables() {
  for (model::Variable& variable : std::span(model.variables).subspan(kernel.storage.size())) {
    variable.per_lane = plan.lanes > 1 || !plan.lockstep;
    kernel.storage.push_back({variable.size, true, plan.lanes > 1, variable.lifetime == Lifetime::Scratch});
  }
}

passes::Slice Emitter::keep(passes::Equations equations, const passes::Marks& wanted) {
  const passes::Marks needed = wanted.backward(model, equations);
  std::erase_if(equations, [&](const model::Equation& equation) { return !needed.has(equation.variable()); });
  for (int variable = 0; variable < std::ssize(model.variables); ++variable) {
    if (needed.has(variable)) kept_variables_.push_back(variable);
  }
  return passes::pointers_to(kept_.emplace_back(std::move(equations)));
}

void Emitter::place_in_slots(const SlotOf& slot_of) {
  kernel.slots = declare(Lifetime::Scratch, 1, false, false);
  for (int i = 0; i < kernel.slots; ++i) {
    if (model.variables[i].size > 0 || model.packed.contains(i)) continue;
    const int slot = slot_of(model.variables[i]);
    if (slot == model::kNoSlot) continue;
    kernel.storage[i].array = kernel.slots;
    kernel.storage[i].element = slot;
  }
}

void Emitter::prepare() {
  kernel.module.functions.resize(1);
  if (plan.lanes > 1 && !plan.lockstep) {
    // These lanes each have dozens of counters. Were those candidates for registers, compiling would take
    // twice as long, and most would end on the stack anyway.
    for (ir::Storage& storage : kernel.storage) storage.in_memory = storage.per_lane && !storage.scratch;
    for (const Field& hot : {state, rate, Field{signals.time}}) {
      for (const int variable : hot) kernel.storage[variable].in_memory = false;
    }
  }
  if (!is_long) return;
  table_ = parameter(1);
  pieces_.emplace(kernel.module, kernel.storage, table_);
  for (const model::Equation& equation : model.equations) {
    kernel.storage[equation.variable()].in_memory = true;
    equation.for_each_read(
        [&](const ir::Node& node) { kernel.storage[node.access.variable].in_memory = true; });
  }
  for (const int variable : kept_variables_) kernel.storage[variable].in_memory = true;
}

void Emitter::set(int variable, const Value& value) const {
  frame->set(variable, value.type() == ir::Type::Bool ? indicator(value) : value);
}

void Emitter::set_status(const Value& condition, Status status) const {
  set(controls.status, select(condition, static_cast<double>(status), get(controls.status)));
}

void Emitter::finish() {
  if (!pieces_) return;
  model.variables[table_].table = pieces_->table();
  model.variables[table_].size = std::max<std::size_t>(pieces_->table().size(), 1);
}

void Emitter::run(const passes::Slice& pass) {
  if (!pieces_) return frame->run(pass);
  pieces_->call(code(), pass);
}

Value Emitter::position(const Field& field, const Element& element) const {
  const model::State& block = model.states[element.block];
  return int_add(element.index, Value::integer(field[element.block] == block.variable ? block.offset : 0));
}

Value Emitter::get(const Field& field, const Element& element) const {
  return frame->get(field[element.block], position(field, element));
}

void Emitter::set(const Field& field, const Element& element, const Value& value) const {
  frame->set(field[element.block], value, position(field, element));
}

void Emitter::for_each(const std::function<void(const Element&)>& body) const {
  for (const auto& group : blocks_by_size_) {
    code().lanes(std::max<std::size_t>(group.first, 1), [&](const Value& index) {
      for (const std::size_t block : group.second) body({block, index});
    });
  }
}

Value Emitter::reduce(ir::Op op, const std::function<Value(const Element&)>& term) const {
  std::optional<Value> total;
  const auto add = [op](std::optional<Value>& sum, const Value& next) {
    sum = sum ? Value::apply(op, next, *sum) : next;
  };
  for (const auto& group : blocks_by_size_) {
    const auto terms = [&](const Value& index) {
      std::optional<Value> sum;
      for (const std::size_t block : group.second) add(sum, term({block, index}));
      return sum.value_or(0.0);
    };
    add(total, group.first == 0 ? terms(Value::integer(0)) : code().reduce(op, group.first, terms));
  }
  return total.value_or(0.0);
}

void Emitter::gather(std::span<const int> variables, int array, Value start) const {
  for (const int variable : variables) {
    const std::size_t size = std::max<std::size_t>(1, model.variables[variable].size);
    code().lanes(size,
                 [&](const Value& i) { frame->set(array, frame->get(variable, i), int_add(i, start)); });
    start = int_add(start, Value::integer(size));
  }
}

void Emitter::copy(const Field& from, const Field& to) const {
  for_each([&](const Element& element) { set(to, element, get(from, element)); });
}

}  // namespace orrery::integrators
