#include "run/lag_recorder.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/lags.hpp"
#include "run/dense_output.hpp"

namespace orrery::run {
namespace {

using ir::Expr;

constexpr std::size_t kMostPoints = model::kHistoryDegree + 1;

/// States follow the step's own polynomial, which may need fewer points than any other signal.
std::size_t points_needed(const Emitter& e) {
  const auto copies_state = [&](const ir::Assignment* equation) {
    const ir::Node& value = equation->value.node();
    return value.kind == ir::Node::Kind::Read && std::ranges::count(e.state, value.access.variable) > 0;
  };
  const auto sets_input = [&](const ir::Assignment* equation) {
    return std::ranges::count(e.model.lags, equation->variable(), &model::Lag::input) > 0;
  };
  const auto is_state = [&](const ir::Assignment* equation) {
    return std::ranges::count(e.state, equation->variable()) > 0;
  };
  const bool lags_only_states = std::ranges::all_of(e.passes.instant, [&](const ir::Assignment* equation) {
    return !is_state(equation) && (!sets_input(equation) || copies_state(equation));
  });
  const bool all_are_continuous = std::ranges::none_of(e.passes.discrete, sets_input);
  const bool is_explicit = e.plan.tableau != nullptr && !e.plan.implicit;
  return lags_only_states && all_are_continuous && is_explicit
             ? std::min(e.plan.tableau->dense.size() + 1, kMostPoints)
             : kMostPoints;
}

/// Row m gives the coefficient of x^m in the polynomial through samples at `points`.
std::vector<std::vector<double>> power_weights(const std::vector<double>& points) {
  std::vector<std::vector<double>> weights(points.size(), std::vector<double>(points.size()));
  for (std::size_t j = 0; j < points.size(); ++j) {
    weights[0][j] = 1;
    for (const double other : points) {
      if (other == points[j]) continue;
      for (std::size_t m = points.size(); m-- > 0;) {
        weights[m][j] = ((m > 0 ? weights[m - 1][j] : 0) - other * weights[m][j]) / (points[j] - other);
      }
    }
  }
  return weights;
}

}  // namespace

LagRecorder::LagRecorder(Emitter& emitter)
    : e_(emitter),
      count_(points_needed(emitter)),
      points_(e_.parameter(count_)),
      samples_(e_.data(Emitter::Lifetime::Scratch, count_ * e_.model.lags.size())) {
  std::vector<double>& points = e_.model.variables[points_].table;
  for (std::size_t j = 0; j < count_; ++j)
    points.push_back(-std::cos(std::numbers::pi * static_cast<double>(j) / static_cast<double>(count_ - 1)));
  to_powers_ = power_weights(points);
  e_.mark_written(e_.model.histories);
  for (const model::Lag& lag : e_.model.lags) {
    for (const int variable : {lag.block, lag.capacity, lag.steps, lag.jumps, lag.longest, lag.earliest})
      e_.mark_written(variable);
  }
}

Value LagRecorder::needs_room(const Emitter& emitter) {
  Value needs = Value::truth(false);
  for (const model::Lag& lag : emitter.model.lags)
    needs = needs || emitter.get(lag.steps) + 2.0 > emitter.get(lag.capacity);
  return needs;
}

void LagRecorder::store(const Value& address, const Value& value, std::size_t offset) const {
  e_.frame->set(e_.model.histories, value, int_add(to_int(address), Value::integer(offset)));
}

void LagRecorder::note_jumps() {
  const Expr now = Expr::read(e_.signals.time);
  const Value time = e_.get(e_.signals.time);
  for (const model::Lag& lag : e_.model.lags) {
    if (!lag.watch) continue;
    const int lower = lag.watch->lower;
    e_.when(e_.is_set(lag.steps), [&] {
      const Value input = e_.get(lag.input);
      const Value tolerance =
          fma(abs(input), e_.get(e_.controls.relative_tolerance), e_.get(e_.controls.absolute_tolerance));
      e_.when(abs(input - e_.frame->evaluate(recall(e_.model, lag, now, now))) > 10.0 * tolerance &&
                  e_.get(lag.jumps) < e_.get(lag.steps),
              [&] {
                store(e_.get(lag.block) + e_.get(lag.capacity) + e_.get(lag.jumps), time);
                e_.increase(lag.jumps);
                e_.set(lower, max(e_.get(lower), -time));
              });
    });
  }
}

/// A step that is being repeated replaces its own record.
void LagRecorder::append(const model::Lag& lag, std::size_t first_sample) {
  const Value start = e_.get(e_.controls.step_start);
  const Value half = 0.5 * (e_.get(e_.controls.step_finish) - start);
  const Value block = e_.get(lag.block);
  const Value count = e_.get(lag.steps);
  const Value last_start = e_.frame->get(e_.model.histories, to_int(block + max(count - 1.0, 0.0)));
  const Value step = select(count > 0.0 && last_start >= start, count - 1.0, count);
  const Value record = fma(step, model::kRecordSize, fma(e_.get(lag.capacity), 2.0, block));
  e_.set(lag.steps, step + 1.0);
  store(block + step, start);
  store(record, start + half);
  store(record, 1.0 / half, 1);

  const auto sample = [&](std::size_t j) {
    return e_.frame->get(samples_, Value::integer(first_sample + j));
  };
  for (std::size_t m = 0; m < kMostPoints; ++m) {
    Value coefficient = m == 0 ? sample(0) : 0.0;
    for (std::size_t j = 1; j < count_ && m < count_; ++j)
      coefficient = fma(to_powers_[m][j], sample(j) - sample(0), coefficient);
    store(record, coefficient, m + 2);
  }
}

Value LagRecorder::record(const Value& relative_tolerance, const Value& absolute_tolerance) {
  const std::vector<model::Lag>& lags = e_.model.lags;
  e_.code().count(count_, [&](const Value& j) {
    move_along_step(e_, fma(e_.frame->get(points_, j), 0.5, 0.5));
    e_.run(e_.passes.watch);
    for (std::size_t i = 0; i < lags.size(); ++i)
      e_.frame->set(samples_, e_.get(lags[i].input), int_add(j, Value::integer(i * count_)));
  });
  const ir::Local may_stand = e_.code().local(Value::truth(true));
  const Value length = e_.get(e_.controls.step_finish) - e_.get(e_.controls.step_start);
  for (std::size_t i = 0; i < lags.size(); ++i) {
    const model::Lag& lag = lags[i];
    const Value delay = e_.get(lag.delay);
    const Value reads_itself = delay < length * (1 - 1e-9);
    e_.set(lag.longest, max(delay, e_.get(lag.longest)));
    may_stand.set(may_stand.get() && (!reads_itself || e_.is_set(lag.steps)));
    e_.when(reads_itself && e_.is_set(lag.steps), [&] {
      const Expr now = Expr::read(e_.signals.time);
      const Value input = e_.get(lag.input);
      const Value mistake = abs(e_.frame->evaluate(recall(e_.model, lag, now, now)) - input);
      may_stand.set(may_stand.get() && !(mistake > fma(abs(input), relative_tolerance, absolute_tolerance)));
    });
    append(lag, i * count_);
  }
  return may_stand.get();
}

}  // namespace orrery::run
