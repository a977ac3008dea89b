#include "run/turn_check.hpp"

#include <algorithm>

#include "run/dense_output.hpp"

namespace orrery::run {
namespace {

constexpr double kAnyShare = 1e30;
constexpr double kWidestPhase = 2.5;

Value extreme(ir::Op op, const std::vector<Value>& values) {
  Value most = values.front();
  for (const Value& value : values) most = Value::apply(op, value, most);
  return most;
}

/// The most that the value falls back from a peak, while it is beyond the limit.
Value lost_travel(const std::vector<Value>& coefficients) {
  const Value level = max(coefficients.front(), 0.0);
  Value peak = level;
  Value loss = 0.0;
  for (const Value& coefficient : coefficients) {
    peak = max(coefficient, peak);
    loss = max(peak - max(coefficient, level), loss);
  }
  return loss;
}

/// How far the value may reach to either side of the corner, beyond what the ends of the step show.
Value hidden_reach(const std::vector<Value>& coefficients) {
  const Value highest = max(extreme(ir::Op::Max, coefficients), 0.0);
  const Value lowest = min(extreme(ir::Op::Min, coefficients), 0.0);
  const Value above = highest - max(max(coefficients.front(), coefficients.back()), 0.0);
  const Value below = min(min(coefficients.front(), coefficients.back()), 0.0) - lowest;
  return min(max(above, below), min(highest, -lowest));
}

}  // namespace

TurnCheck::TurnCheck(Emitter& emitter) : e_(emitter) {
  std::vector<double> points = chebyshev_points(e_.controls.polynomial.size());
  to_bernstein_ = bernstein_weights(points);
  // At the very end, a state has been put back on its limit.
  points.back() = 1 - 0x1p-53;
  points_ = e_.parameter(points.size());
  e_.model.variables[points_].table = points;
  for (const model::Turn& turn : e_.model.turns)
    samples_.push_back(e_.data(Emitter::Lifetime::Scratch, size_of(turn) * points.size()));
}

std::size_t TurnCheck::size_of(const model::Turn& turn) const {
  return std::max<std::size_t>(1, e_.model.variables[turn.value].size);
}

Value TurnCheck::place_of(const Value& row, const model::Turn& turn, const Value& element) const {
  return int_add(element, int_times(row, Value::integer(size_of(turn))));
}

Value TurnCheck::fails(const model::Turn& turn, const std::vector<Value>& coefficients,
                       const Value& element) const {
  const Value tolerance = fma(abs(e_.frame->get(turn.scale, element)), e_.get(e_.controls.relative_tolerance),
                              e_.get(e_.controls.absolute_tolerance));
  if (turn.kind == model::Turn::Kind::Limit) return lost_travel(coefficients) > tolerance;
  const Value is_hidden =
      turn.kind == model::Turn::Kind::Corner
          ? hidden_reach(coefficients) > tolerance
          : extreme(ir::Op::Max, coefficients) - max(coefficients.front(), coefficients.back()) >
                1.0 + tolerance;
  // What follows from a ramp is far less accurate than the states.
  return is_hidden && !e_.is_set(e_.signals.sliding);
}

Value TurnCheck::share_for(const model::Turn& turn, int samples, const Value& element) const {
  const auto sample = [&](std::size_t j) {
    return e_.frame->get(samples, place_of(Value::integer(j), turn, element));
  };
  std::vector<Value> coefficients;
  for (const std::vector<double>& weights : to_bernstein_) {
    Value& coefficient = coefficients.emplace_back(sample(0));
    for (std::size_t j = 1; j < weights.size(); ++j) {
      if (weights[j] != 0) coefficient = fma(weights[j], sample(j) - sample(0), coefficient);
    }
  }
  if (turn.kind == model::Turn::Kind::Phase) {
    const Value room =
        kWidestPhase / (extreme(ir::Op::Max, coefficients) - extreme(ir::Op::Min, coefficients) + 1e-30);
    return select(room < 0.8, room, max(room, 1.0));
  }
  // Where a parabola with the same slopes at both ends would turn.
  const Value rise = coefficients[1] - coefficients[0];
  const Value fall = coefficients.rbegin()[1] - coefficients.back();
  const Value vertex = select(rise * fall > 0.0, clamp(rise / (rise + fall), 0.01, 0.9), 0.5);
  return select(fails(turn, coefficients, element), vertex, kAnyShare);
}

Value TurnCheck::sound_share() {
  const std::vector<model::Turn>& turns = e_.model.turns;
  ir::Builder& code = e_.code();
  code.count(to_bernstein_.size(), [&](const Value& row) {
    move_along_step(e_, e_.frame->get(points_, row));
    e_.run(e_.passes.watch);
    for (std::size_t i = 0; i < turns.size(); ++i) {
      code.lanes(size_of(turns[i]), [&](const Value& element) {
        e_.frame->set(samples_[i], e_.frame->get(turns[i].value, element), place_of(row, turns[i], element));
      });
    }
  });
  Value share = kAnyShare;
  for (std::size_t i = 0; i < turns.size(); ++i) {
    share = min(share, -code.reduce(ir::Op::Max, size_of(turns[i]), [&](const Value& element) {
      return -share_for(turns[i], samples_[i], element);
    }));
  }
  // No step is short enough for a value that jumps.
  const Value finish = e_.get(e_.controls.step_finish);
  const Value shortest = 1e-10 * max(e_.get(e_.signals.span), abs(finish));
  return select(finish - e_.get(e_.controls.step_start) > shortest, share, kAnyShare);
}

}  // namespace orrery::run
