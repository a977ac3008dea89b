#include "run/limit_check.hpp"

#include <algorithm>

#include "run/dense_output.hpp"

namespace orrery::run {

LimitCheck::LimitCheck(Emitter& emitter) : e_(emitter) {
  std::vector<double> points = chebyshev_points(e_.controls.polynomial.size());
  to_bernstein_ = bernstein_weights(points);
  // At the very end, the state has been put back on its limit.
  points.back() = 1 - 0x1p-53;
  points_ = e_.parameter(points.size());
  e_.model.variables[points_].table = points;
  for (const model::Limit& limit : e_.model.limits)
    samples_.push_back(e_.data(Emitter::Lifetime::Scratch, size_of(limit) * points.size()));
}

std::size_t LimitCheck::size_of(const model::Limit& limit) const {
  return std::max<std::size_t>(1, e_.model.variables[limit.overshoot].size);
}

Value LimitCheck::place_of(const Value& row, const model::Limit& limit, const Value& element) const {
  return int_add(element, int_times(row, Value::integer(size_of(limit))));
}

Value LimitCheck::share_for(const model::Limit& limit, int samples, const Value& element) const {
  const auto sample = [&](std::size_t j) {
    return e_.frame->get(samples, place_of(Value::integer(j), limit, element));
  };
  std::vector<Value> coefficients;
  const Value level = max(sample(0), 0.0);
  Value peak = level;
  Value loss = 0.0;
  for (const std::vector<double>& weights : to_bernstein_) {
    Value coefficient = sample(0);
    for (std::size_t j = 1; j < weights.size(); ++j)
      coefficient = fma(weights[j], sample(j) - sample(0), coefficient);
    coefficients.push_back(coefficient);
    peak = max(coefficient, peak);
    loss = max(peak - max(coefficient, level), loss);
  }
  const Value tolerance = fma(abs(e_.frame->get(limit.bound, element)),
                              e_.get(e_.controls.relative_tolerance), e_.get(e_.controls.absolute_tolerance));
  // Where a parabola with the same slopes at both ends would turn.
  const Value rise = coefficients[1] - coefficients[0];
  const Value fall = coefficients.rbegin()[1] - coefficients.back();
  const Value turn = select(rise > 0.0 && fall > 0.0, clamp(rise / (rise + fall), 0.01, 0.9), 0.5);
  return select(loss > tolerance, turn, 1.0);
}

Value LimitCheck::sound_share() {
  const std::vector<model::Limit>& limits = e_.model.limits;
  ir::Builder& code = e_.code();
  code.count(to_bernstein_.size(), [&](const Value& row) {
    move_along_step(e_, e_.frame->get(points_, row));
    e_.run(e_.passes.watch);
    for (std::size_t i = 0; i < limits.size(); ++i) {
      code.lanes(size_of(limits[i]), [&](const Value& element) {
        e_.frame->set(samples_[i], e_.frame->get(limits[i].overshoot, element),
                      place_of(row, limits[i], element));
      });
    }
  });
  Value share = 1.0;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    share = min(share, -code.reduce(ir::Op::Max, size_of(limits[i]), [&](const Value& element) {
      return -share_for(limits[i], samples_[i], element);
    }));
  }
  // No step is short enough for a bound that jumps.
  const Value finish = e_.get(e_.controls.step_finish);
  const Value shortest = 1e-10 * max(e_.get(e_.signals.span), abs(finish));
  return select(finish - e_.get(e_.controls.step_start) > shortest, share, 1.0);
}

}  // namespace orrery::run
