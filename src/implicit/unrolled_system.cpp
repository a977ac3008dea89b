#include "implicit/unrolled_system.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace orrery::implicit {

using ir::Value;

UnrolledSystem::UnrolledSystem(const integrators::Kernel& kernel, std::vector<ir::Storage>& storage)
    : model_(kernel.model), pass_(passes::Slices(model_).stage) {
  for (const model::State& state : model_.states) {
    for (std::size_t i = 0; i < std::max<std::size_t>(state.size, 1); ++i)
      elements_.push_back({inputs_.size(), i});
    inputs_.push_back(state.variable);
  }
  inputs_.push_back(model_.signals.time);

  // Each input has its own pass, which then holds only the terms that depend on it.
  const auto declare = [&](int variable) {
    storage.push_back({.size = storage[variable].size,
                       .written = true,
                       .per_lane = kernel.plan.lanes > 1,
                       .scratch = true});
    return static_cast<int>(storage.size()) - 1;
  };
  for (const int input : inputs_) {
    passes::Tangents seeds(model_.variables.size(), passes::kConstant);
    seeds[input] = declare(input);
    directions_.push_back(passes::differentiate(model_, pass_, std::move(seeds), declare));
  }
}

UnrolledSystem::Vector UnrolledSystem::states() const {
  Vector y;
  for (const auto [block, index] : elements_)
    y.push_back(frame_->get(inputs_[block], Value::integer(model_.states[block].offset + index)));
  return y;
}

void UnrolledSystem::set_states(const Value& t, const Vector& y) const {
  frame_->set(model_.signals.time, t);
  for (auto value = y.begin(); const auto [block, index] : elements_)
    frame_->set(inputs_[block], *value++, Value::integer(model_.states[block].offset + index));
}

void UnrolledSystem::set(const integrators::Field& field, const Vector& values) const {
  for (auto value = values.begin(); const auto [block, index] : elements_)
    frame_->set(field[block], *value++, Value::integer(index));
}

void UnrolledSystem::rates(const Value& t, const Vector& y, Vector& f) const {
  set_states(t, y);
  frame_->run(pass_);
  for (auto rate = f.begin(); const auto [block, index] : elements_)
    *rate++ = frame_->get(model_.states[block].rate, Value::integer(index));
}

/// The rates' derivatives with respect to one element of one input.
UnrolledSystem::Entries UnrolledSystem::slopes(std::size_t direction, std::size_t element, const Value& t,
                                               const Vector& y) const {
  const passes::Tangents& tangents = directions_[direction].tangents;
  const int input = inputs_[direction];
  set_states(t, y);
  frame_->builder().lanes(model_.variables[input].size,
                          [&](const Value& i) { frame_->set(tangents[input], 0.0, i); });
  frame_->set(tangents[input], 1.0, Value::integer(element));
  passes::Slice pass;
  for (const ir::Assignment& equation : directions_[direction].equations) pass.push_back(&equation);
  frame_->run(pass);

  Entries column;
  for (const auto [block, index] : elements_) {
    const int tangent = tangents[model_.states[block].rate];
    const Value slope = tangent == passes::kConstant ? 0.0 : frame_->get(tangent, Value::integer(index));
    // A method can do without an entry that has overflowed, but not with it.
    column.push_back(slope.is(0.0) ? std::nullopt : std::optional(select(abs(slope) < HUGE_VAL, slope, 0.0)));
  }
  return column;
}

UnrolledSystem::Vector UnrolledSystem::linearise(const Value& t, const Vector& y) {
  jacobian_.assign(size(), {});
  for (const auto [block, index] : elements_) {
    const Entries column = slopes(block, model_.states[block].offset + index, t, y);
    for (std::size_t row = 0; row < size(); ++row) jacobian_[row].push_back(column[row]);
  }
  const Entries column = slopes(inputs_.size() - 1, 0, t, y);
  Vector drift;
  for (const std::optional<Value>& entry : column) drift.push_back(entry.value_or(0.0));
  return std::ranges::any_of(column, &std::optional<Value>::has_value) ? drift : Vector();
}

UnrolledSystem::Vector UnrolledSystem::times_jacobian(const Vector& x) const {
  Vector product(size());
  for (std::size_t i = 0; i < size(); ++i) {
    for (std::size_t j = 0; j < size(); ++j) {
      if (const auto& entry = jacobian_[i][j]) product[i] = fma(*entry, x[j], product[i]);
    }
  }
  return product;
}

/// Markowitz's choice, which fills the fewest gaps.
std::size_t UnrolledSystem::cheapest_pivot(const std::vector<std::size_t>& rest) const {
  return std::ranges::min(rest, {}, [&](std::size_t k) {
    return std::ranges::count_if(rest, [&](std::size_t j) { return j != k && factors_[k][j]; }) *
           std::ranges::count_if(rest, [&](std::size_t i) { return i != k && factors_[i][k]; });
  });
}

/// Lanes cannot each exchange their own rows, so the pivots stay on the diagonal. It dominates a short step,
/// and a step that a small pivot spoils is rejected for a shorter one.
void UnrolledSystem::factor(const Value& gamma) {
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
}

/// The upper factor has a diagonal of ones.
void UnrolledSystem::solve(Vector& x) const {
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
