#include "implicit/array_system.hpp"

#include <algorithm>

namespace orrery::implicit {

using ir::Value;

ArraySystem::ArraySystem(SolverCode& code)
    : EmittedSystem(code.kernel()),
      solver_code_(code),
      storage_(code.kernel().storage),
      vectors_(declare(workspace(1))) {
  for (const model::State& state : kernel().model.states) size_ += length_of(state);
}

ir::Storage ArraySystem::workspace(std::size_t size) const {
  return {.size = std::max<std::size_t>(size, 1),
          .written = true,
          .per_lane = kernel().plan.lanes > 1,
          .scratch = true,
          .is_workspace = true};
}

ArraySystem::Vector ArraySystem::new_vector(std::span<const double> values) {
  SolverCode::Buffer& buffer = solver_code_.buffer_of(vectors_);
  const std::size_t pitch = storage_[vectors_].pitch(kernel().plan.lanes);
  const std::size_t offset = buffer.size / pitch;
  if (!values.empty()) buffer.contents.resize(buffer.size);
  for (const double value : values) buffer.contents.insert(buffer.contents.end(), pitch, value);
  buffer.size += size() * pitch;
  return array(vectors_, offset);
}

void ArraySystem::copy(const Vector& from, const Vector& to) const {
  for_each([&](const Value& i) { to.set(i, from.get(i)); });
}

void ArraySystem::get_states(const Vector& y) const {
  for_each_element(code(), kernel().model, [&](std::size_t block, const Value& i, const Value& position) {
    const model::State& state = kernel().model.states[block];
    y.set(position, array(state.variable, state.offset).get(i));
  });
}

void ArraySystem::set_states(const Value& t, const Vector& y) const {
  set(kernel().model.signals.time, t);
  for_each_element(code(), kernel().model, [&](std::size_t block, const Value& i, const Value& position) {
    const model::State& state = kernel().model.states[block];
    array(state.variable, state.offset).set(i, y.get(position));
  });
}

void ArraySystem::get_field(const integrators::Field& field, const Vector& x) const {
  for_each_element(code(), kernel().model, [&](std::size_t block, const Value& i, const Value& position) {
    x.set(position, array(field[block]).get(i));
  });
}

void ArraySystem::set_field(const integrators::Field& field, const Vector& x) const {
  for_each_element(code(), kernel().model, [&](std::size_t block, const Value& i, const Value& position) {
    array(field[block]).set(i, x.get(position));
  });
}

}  // namespace orrery::implicit
