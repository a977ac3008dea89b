#include "implicit/unrolled_system.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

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
  passes::Slice pass;
  for (const ir::Assignment& equation : directions_[direction].equations) pass.push_back(&equation);
  frame().run(pass);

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

/// Markowitz's criterion: the least (entries in the row) x (entries in the column), which bounds the fill-in.
std::size_t UnrolledSystem::cheapest_pivot(const std::vector<std::size_t>& rest) const {
  return std::ranges::min(rest, {}, [&](std::size_t k) {
    return std::ranges::count_if(rest, [&](std::size_t j) { return j != k && factors_[k][j]; }) *
           std::ranges::count_if(rest, [&](std::size_t i) { return i != k && factors_[i][k]; });
  });
}

/// Lanes cannot each exchange their own rows, so the pivots stay on the diagonal. A small pivot gives a large
/// error and so a shorter step, and I - gamma J is diagonally dominant once the step is short enough.
Value UnrolledSystem::factor(const Value& gamma) {
  factors_ = jacobian_;
  for (std::size_t i = 0; i < size(); ++i) {
    for (std::size_t j = 0; j < size(); ++j) {
      std::optional<Value>& entry = factors_[i][j];
      const Value unit = i == j ? 1.0 : 0.0;
      if (entry || i == j) entry = entry ? fma(-gamma, *entry, unit) : unit;
    }
  }
  order_.clear();
  std::vector<std::size_t> rest(size());
  std::iota(rest.begin(), rest.end(), 0);
  while (!rest.empty()) {
    const std::size_t k = order_.emplace_back(cheapest_pivot(rest));
    std::erase(rest, k);
    const Value inverse = 1.0 / factors_[k][k].value_or(1.0);
    factors_[k][k] = inverse;
    for (const std::size_t j : rest) {
      std::optional<Value>& above = factors_[k][j];
      if (!above) continue;
      above = *above * inverse;
      for (const std::size_t i : rest) {
        if (const auto& left = factors_[i][k])
          factors_[i][j] = fma(-*left, *above, factors_[i][j].value_or(0.0));
      }
    }
  }
  return Value::truth(true);
}

/// The upper factor has a diagonal of ones.
void UnrolledSystem::solve(Vector& vector) const {
  std::vector<Value>& x = vector.values;
  const auto subtract = [&](std::size_t i, auto columns) {
    for (const std::size_t j : columns) {
      if (const auto& entry = factors_[i][j]) x[i] = fma(-*entry, x[j], x[i]);
    }
  };
  for (std::size_t done = 0; const std::size_t i : order_) {
    subtract(i, order_ | std::views::take(done++));
    x[i] = x[i] * factors_[i][i].value_or(1.0);
  }
  const auto backwards = std::views::reverse(order_);
  for (std::size_t done = 0; const std::size_t i : backwards)
    subtract(i, backwards | std::views::take(done++));
}

}  // namespace orrery::implicit
