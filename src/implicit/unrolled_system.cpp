#include "implicit/unrolled_system.hpp"

#include <algorithm>
#include <limits>

#include "implicit/ode_code.hpp"

namespace orrery::implicit {

using ir::Value;

UnrolledSystem::UnrolledSystem(SolverCode& code, std::vector<ir::Storage>& storage)
    : EmittedSystem(code.kernel()), model_(code.kernel().model), pass_(passes::Slices(model_).stage) {
  for (const model::State& state : model_.states) {
    for (std::size_t i = 0; i < length_of(state); ++i) elements_.push_back({inputs_.size(), i});
    inputs_.push_back(state.variable);
  }
  inputs_.push_back(model_.signals.time);

  // Each input has its own pass, which then holds only the terms that depend on it.
  const auto declare = [&](int variable) {
    return code.declare(storage, {.size = storage[variable].size,
                                  .written = true,
                                  .per_lane = kernel().plan.lanes > 1,
                                  .scratch = true});
  };
  for (const int input : inputs_) {
    passes::Tangents seeds(model_.variables.size(), passes::kConstant);
    seeds[input] = declare(input);
    directions_.push_back(passes::differentiate(model_, pass_, std::move(seeds), declare));
  }
}

UnrolledSystem::Vector UnrolledSystem::new_vector(std::span<const double> values) const {
  Vector vector{{values.begin(), values.end()}};
  vector.values.resize(size());
  return vector;
}

void UnrolledSystem::get_states(Vector& y) const {
  for (auto value = y.values.begin(); const auto [block, index] : elements_)
    *value++ = frame().get(inputs_[block], Value::integer(model_.states[block].offset + index));
}

void UnrolledSystem::set_states(const Value& t, const Vector& y) const {
  frame().set(model_.signals.time, t);
  for (auto value = y.values.begin(); const auto [block, index] : elements_)
    frame().set(inputs_[block], *value++, Value::integer(model_.states[block].offset + index));
}

void UnrolledSystem::get_field(const integrators::Field& field, Vector& x) const {
  for (auto value = x.values.begin(); const auto [block, index] : elements_)
    *value++ = frame().get(field[block], Value::integer(index));
}

void UnrolledSystem::set_field(const integrators::Field& field, const Vector& x) const {
  for (auto value = x.values.begin(); const auto [block, index] : elements_)
    frame().set(field[block], *value++, Value::integer(index));
}

void UnrolledSystem::rates(const Value& t, const Vector& y, Vector& f) const {
  set_states(t, y);
  frame().run(pass_);
  for (auto rate = f.values.begin(); const auto [block, index] : elements_)
    *rate++ = frame().get(model_.states[block].rate, Value::integer(index));
}

/// The rates' derivatives with respect to one element of one input.
UnrolledSystem::Entries UnrolledSystem::slopes(std::size_t direction, std::size_t element, const Value& t,
                                               const Vector& y) const {
  const passes::Tangents& tangents = directions_[direction].tangents;
  const int input = inputs_[direction];
  set_states(t, y);
  code().lanes(model_.variables[input].size, [&](const Value& i) { frame().set(tangents[input], 0.0, i); });
  frame().set(tangents[input], 1.0, Value::integer(element));
  frame().run(slice_of(directions_[direction].equations));

  Entries column;
  for (const auto [block, index] : elements_) {
    const int tangent = tangents[model_.states[block].rate];
    const Value slope = tangent == passes::kConstant ? 0.0 : frame().get(tangent, Value::integer(index));
    column.push_back(slope.is(0.0) ? std::nullopt : std::optional(finite_or_zero(slope)));
  }
  return column;
}

std::optional<UnrolledSystem::Vector> UnrolledSystem::linearise(const Value& t, const Vector& y, Vector& f,
                                                                const Value& /*is_retry*/) {
  rates(t, y, f);
  jacobian_.assign(size(), {});
  for (const auto [block, index] : elements_) {
    const Entries column = slopes(block, model_.states[block].offset + index, t, y);
    for (std::size_t row = 0; row < size(); ++row) jacobian_[row].push_back(column[row]);
  }
  const Entries column = slopes(inputs_.size() - 1, 0, t, y);
  if (std::ranges::none_of(column, &std::optional<Value>::has_value)) return std::nullopt;
  Vector drift;
  for (const std::optional<Value>& entry : column) drift.values.push_back(entry.value_or(0.0));
  return drift;
}

void UnrolledSystem::times_jacobian(const Value& /*t*/, const Vector& /*y*/, const Vector& x,
                                    Vector& product) const {
  product = new_vector();
  for (std::size_t i = 0; i < size(); ++i) {
    for (std::size_t j = 0; j < size(); ++j) {
      if (const auto& entry = jacobian_[i][j]) product.set(i, fma(*entry, x.get(j), product.get(i)));
    }
  }
}

Value UnrolledSystem::factor(const Value& gamma) {
  factors_.assign(size(), 1.0);
  std::vector<Elimination::Position> others;
  for (int i = 0; i < std::ssize(jacobian_); ++i) {
    for (int j = 0; j < std::ssize(jacobian_); ++j) {
      const std::optional<Value>& entry = jacobian_[i][j];
      if (entry && i == j) {
        factors_[i] = fma(-gamma, *entry, 1.0);
      } else if (entry) {
        others.push_back({i, j});
        factors_.push_back(-gamma * *entry);
      }
    }
  }
  elimination_ =
      Elimination::plan(size(), others, std::numeric_limits<std::size_t>::max()).value_or(Elimination());
  factors_.resize(elimination_.entry_count());
  elimination_.factor(factors_.data());
  return Value::truth(true);
}

void UnrolledSystem::solve(Vector& vector) const {
  elimination_.solve(factors_.data(), vector.values.data());
}

}  // namespace orrery::implicit
