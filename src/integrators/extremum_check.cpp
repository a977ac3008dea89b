#include "integrators/extremum_check.hpp"

#include <algorithm>

#include "integrators/dense_output.hpp"

namespace orrery::integrators {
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

/// Whether the samples are too ragged, for their distance from the corner, to show that it was not reached. A
/// value that is all but on the corner has come there by design.
Value is_rough_nearby(const std::vector<Value>& coefficients, const Value& tolerance) {
  std::vector<Value> differences = coefficients;
  for (; differences.size() > 1; differences.pop_back()) {
    for (std::size_t i = 0; i + 1 < differences.size(); ++i)
      differences[i] = 0.5 * (differences[i + 1] - differences[i]);
  }
  const Value roughness = abs(differences.front());
  const Value distance = max(extreme(ir::Op::Min, coefficients), -extreme(ir::Op::Max, coefficients));
  return distance < roughness && distance > max(0.01 * roughness, tolerance);
}

/// Two corners may enclose a pulse, so a step that would pass far over one ends about there.
Value share_to_crossing(const std::vector<Value>& coefficients, const Value& tolerance) {
  const Value before = abs(coefficients.front());
  const Value after = abs(coefficients.back());
  const Value passes = coefficients.front() * coefficients.back() < 0.0 &&
                       min(before, after) > max(1e-4 * (before + after), tolerance);
  return select(passes, before / (before + after), kAnyShare);
}

/// The vertex of the parabola that has the same slopes at both ends, as a fraction of the step.
Value vertex_of(const std::vector<Value>& coefficients) {
  const Value rise = coefficients[1] - coefficients[0];
  const Value fall = coefficients.rbegin()[1] - coefficients.back();
  return select(rise * fall > 0.0, clamp(rise / (rise + fall), 0.01, 0.9), 0.5);
}

/// Whether an exponent has a peak within the step, or drops so fast that only the first stage sees its pulse.
Value hides_pulse(const std::vector<Value>& coefficients, const Value& tolerance) {
  constexpr double kNegligible = -30;
  constexpr double kSteepestDrop = 8;
  const Value& start = coefficients.front();
  return extreme(ir::Op::Max, coefficients) - max(start, coefficients.back()) > 1.0 + tolerance ||
         (start > kNegligible && start - coefficients.back() > kSteepestDrop + tolerance);
}

}  // namespace

ExtremumCheck::ExtremumCheck(Emitter& emitter) : e_(emitter) {
  std::vector<double> points = chebyshev_points(e_.controls.polynomial.size());
  to_bernstein_ = bernstein_weights(points);
  // At the very end, a state has been put back on its limit.
  points.back() = 1 - 0x1p-53;
  points_ = e_.parameter(points.size());
  e_.model.variables[points_].table = points;
  for (const model::Extremum& extremum : e_.model.extrema) {
    const std::size_t size = e_.model.variables[extremum.value].size;
    auto group = std::ranges::find_if(groups_, [&](const Group& some) {
      return some.kind == extremum.kind && some.follows_ramp == extremum.follows_ramp &&
             some.is_scalar == (size == 0);
    });
    if (group == groups_.end())
      group = groups_.insert(group, {extremum.kind, extremum.follows_ramp, size == 0});
    group->extrema.push_back(extremum);
    group->size += std::max<std::size_t>(size, 1);
  }
  for (Group& group : groups_)
    group.samples = e_.data(Emitter::Lifetime::Scratch, group.size * (points.size() + 1));
}

void ExtremumCheck::gather(const Group& group, int model::Extremum::*part, const Value& row) const {
  std::vector<int> variables;
  variables.reserve(group.extrema.size());
  for (const model::Extremum& extremum : group.extrema) variables.push_back(extremum.*part);
  e_.gather(variables, group.samples, int_times(row, Value::integer(group.size)));
}

Value ExtremumCheck::entry(const Group& group, std::size_t row, const Value& element) const {
  return e_.frame->get(group.samples, int_add(element, Value::integer(row * group.size)));
}

std::vector<Value> ExtremumCheck::coefficients_of(const Group& group, const Value& element) const {
  const Value start = entry(group, 0, element);
  std::vector<Value> coefficients;
  for (const std::vector<double>& weights : to_bernstein_) {
    Value& coefficient = coefficients.emplace_back(start);
    for (std::size_t j = 1; j < weights.size(); ++j) {
      if (weights[j] != 0) coefficient = fma(weights[j], entry(group, j, element) - start, coefficient);
    }
  }
  return coefficients;
}

Value ExtremumCheck::share_for(const Group& group, const Value& element) const {
  using enum model::Extremum::Kind;
  const std::vector<Value> coefficients = coefficients_of(group, element);
  const Value relative = e_.get(e_.controls.relative_tolerance);
  const Value scale = abs(entry(group, coefficients.size(), element));
  const Value tolerance = fma(scale, relative, e_.get(e_.controls.absolute_tolerance));
  const auto up_to_extremum_if = [&](const Value& fails) {
    return select(fails, vertex_of(coefficients), kAnyShare);
  };
  const auto within = [](const Value& room) { return select(room < 0.8, max(room, 0.01), max(room, 1.0)); };
  switch (group.kind) {
    case Limit: return up_to_extremum_if(lost_travel(coefficients) > tolerance);
    case Exponent: return up_to_extremum_if(hides_pulse(coefficients, tolerance));
    case Phase:
      return within(kWidestPhase /
                    (extreme(ir::Op::Max, coefficients) - extreme(ir::Op::Min, coefficients) + 1e-30));
    case Rescaling: {
      // The error of a step is about the square of what it leaves to be undone.
      const Value room = fma(0.5 * sqrt(relative), scale, tolerance) / (abs(coefficients.back()) + 1e-300);
      const Value length = e_.get(e_.controls.step_finish) - e_.get(e_.controls.step_start);
      return within(max(room, 1e-6 * e_.get(e_.signals.span) / length));
    }
    case Corner: break;
  }
  const Value share =
      up_to_extremum_if(hidden_reach(coefficients) > tolerance || is_rough_nearby(coefficients, tolerance));
  // A stop for each element of a vector would cost too much.
  return group.is_scalar ? min(share, share_to_crossing(coefficients, tolerance)) : share;
}

Value ExtremumCheck::sound_share() {
  ir::Builder& code = e_.code();
  code.count(to_bernstein_.size(), [&](const Value& row) {
    move_along_step(e_, e_.frame->get(points_, row));
    e_.run(e_.slices.monitored);
    for (const Group& group : groups_) gather(group, &model::Extremum::value, row);
  });
  Value share = kAnyShare;
  for (const Group& group : groups_) {
    gather(group, &model::Extremum::scale, Value::integer(to_bernstein_.size()));
    const Value least = -code.reduce(ir::Op::Max, group.size,
                                     [&](const Value& element) { return -share_for(group, element); });
    // What follows from a ramp is far less accurate than the states.
    share = min(share, group.follows_ramp ? select(e_.is_set(e_.signals.sliding), kAnyShare, least) : least);
  }
  return share;
}

}  // namespace orrery::integrators
