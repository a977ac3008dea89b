#include "implicit/ode_system.hpp"

#include <algorithm>

namespace orrery::implicit {
namespace {

using ir::Value;

std::size_t length_of(const model::State& state) { return std::max<std::size_t>(state.size, 1); }

/// Calls `body` for each element of each state, with its index there and its position in y.
template <class Body>
void for_each_element(ir::Builder& code, const model::Model& model, Body body) {
  std::size_t start = 0;
  for (const model::State& state : model.states) {
    code.lanes(length_of(state), [&](const Value& i) { body(state, i, int_add(i, Value::integer(start))); });
    start += length_of(state);
  }
}

bool limits_a_state(const model::Model& model, const ir::Assignment& equation) {
  if (std::ranges::count(model.states, equation.variable(), &model::State::variable) == 0) return false;
  const ir::Footprint written(equation.target.node(), equation.extents);
  bool found = false;
  equation.for_each_read([&](const ir::Node& node) {
    found = found || written.overlaps({node, equation.extents});
  });
  return found;
}

}  // namespace

OdeSystem::OdeSystem(integrators::Arena& arena, const engines::Settings& settings, engines::Totals& totals)
    : arena_(arena), storage_(arena.kernel().storage) {
  for (const model::State& state : model().states) size_ += length_of(state);
  const passes::Slice pass = passes::Slices(model()).stage;
  const bool is_long = integrators::weight_of(pass) > integrators::kHeaviestFunction;
  for (ir::Storage& storage : storage_) storage = {storage.size, false, false, storage.scratch, is_long};
  storage_[model().signals.time].written = true;
  for (const model::State& state : model().states) storage_[state.variable].written = true;
  for (const ir::Assignment* equation : pass) {
    storage_[equation->variable()].written = true;
    limits_states_ = limits_states_ || limits_a_state(model(), *equation);
  }

  buffers_.resize(storage_.size() + 1);
  scalars_ = declare(2, false);
  y_ = declare(1, false);
  f_ = declare(1, true);
  directions_ = declare(1, false);
  derivatives_ = declare(1, true);
  differentiate(pass, is_long);

  const int table = declare(1, false);
  if (is_long) pieces_.emplace(module_, storage_, table);
  module_.functions.resize(2);
  build_rates(pass);
  passes::Slice with_tangents;
  for (const ir::Assignment& equation : tangent_slice_.equations) with_tangents.push_back(&equation);
  build_tangents(with_tangents);
  if (pieces_) {
    buffers_[table + 1] = memory_.emplace_back(pieces_->table().size()).data();
    std::ranges::copy(pieces_->table(), buffers_[table + 1]);
  }
  code_ = &tiers_.emplace(module_, settings, totals).current();
  rebind();
}

/// A scalar has no place in the Data, so it lives in a register alone.
int OdeSystem::declare(std::size_t size, bool written) {
  storage_.push_back({.size = size, .written = written, .scratch = true});
  buffers_.push_back(memory_.emplace_back(size).data());
  return static_cast<int>(storage_.size()) - 1;
}

void OdeSystem::differentiate(const passes::Slice& pass, bool is_long) {
  const auto declare_tangent = [&](int variable) {
    return declare(std::max<std::size_t>(storage_[variable].size, is_long ? 1 : 0), true);
  };
  passes::Tangents seeds(model().variables.size(), passes::kConstant);
  seeds[model().signals.time] = declare_tangent(model().signals.time);
  for (const model::State& state : model().states) {
    if (seeds[state.variable] == passes::kConstant) seeds[state.variable] = declare_tangent(state.variable);
  }
  tangent_slice_ = passes::differentiate(model(), pass, std::move(seeds), declare_tangent);
}

void OdeSystem::emit_evaluation(ir::Frame& frame, const passes::Slice& pass) {
  ir::Builder& code = frame.builder();
  frame.set(model().signals.time, frame.get(scalars_));
  for_each_element(code, model(), [&](const model::State& state, const Value& i, const Value& position) {
    frame.set(state.variable, frame.get(y_, position), int_add(i, Value::integer(state.offset)));
  });
  pieces_ ? pieces_->call(code, pass) : frame.run(pass);
  for_each_element(code, model(), [&](const model::State& state, const Value& i, const Value& position) {
    frame.set(f_, frame.get(state.rate, i), position);
  });
}

void OdeSystem::build_rates(const passes::Slice& pass) {
  ir::Builder code("rates");
  ir::Frame frame(code, storage_);
  emit_evaluation(frame, pass);
  frame.save();
  module_.functions[kRates] = code.finish();
}

/// The builder moves what does not depend on the direction out of the loop.
void OdeSystem::build_tangents(const passes::Slice& pass) {
  const passes::Tangents& tangents = tangent_slice_.tangents;
  const auto size = static_cast<double>(size_);
  ir::Builder code("tangents");
  ir::Frame frame(code, storage_);
  const ir::Local done = code.local(0.0, true);
  code.repeat_together([&] {
    const Value direction = to_int(done.get() * (size + 1));
    const Value derivative = to_int(done.get() * size);
    frame.set(tangents[model().signals.time],
              frame.get(directions_, int_add(direction, Value::integer(size_))));
    for_each_element(code, model(), [&](const model::State& state, const Value& i, const Value& position) {
      frame.set(tangents[state.variable], frame.get(directions_, int_add(position, direction)),
                int_add(i, Value::integer(state.offset)));
    });
    emit_evaluation(frame, pass);
    for_each_element(code, model(), [&](const model::State& state, const Value& i, const Value& position) {
      const int tangent = tangents[state.rate];
      const Value value = tangent == passes::kConstant ? 0.0 : frame.get(tangent, i);
      // A method can do without an entry that has overflowed, but not with it.
      frame.set(derivatives_, select(abs(value) < HUGE_VAL, value, 0.0), int_add(position, derivative));
    });
    done.set(done.get() + 1.0);
    return done.get() < frame.get(scalars_, Value::integer(1));
  });
  module_.functions[kTangents] = code.finish();
}

void OdeSystem::rebind() { std::copy_n(arena_.buffers(), model().variables.size() + 1, buffers_.begin()); }

void OdeSystem::note(double seconds) {
  tiers_->note(seconds, 0);
  code_ = &tiers_->current();
}

void OdeSystem::get_states(double* y) const {
  for (const model::State& state : model().states)
    y = std::copy_n(&arena_.at(state.variable, 0, state.offset), length_of(state), y);
}

void OdeSystem::set(const integrators::Field& field, const double* values) const {
  for (std::size_t block = 0; block < field.size(); ++block) {
    const std::size_t length = length_of(model().states[block]);
    std::copy_n(values, length, &arena_.at(field[block]));
    values += length;
  }
}

void OdeSystem::rates(double t, const double* y, double* f) {
  buffers_[scalars_ + 1][0] = t;
  bind(y_, y);
  bind(f_, f);
  code_->run(kRates, buffers_.data());
}

void OdeSystem::tangents(double t, const double* y, double* f, std::span<const double> directions,
                         double* derivatives) {
  buffers_[scalars_ + 1][0] = t;
  buffers_[scalars_ + 1][1] = static_cast<double>(directions.size()) / static_cast<double>(size_ + 1);
  bind(y_, y);
  bind(f_, f);
  bind(directions_, directions.data());
  bind(derivatives_, derivatives);
  code_->run(kTangents, buffers_.data());
}

}  // namespace orrery::implicit
