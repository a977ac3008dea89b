#include "integrators/delay_recorder.hpp"

#include <algorithm>
#include <utility>

#include "integrators/dense_output.hpp"
#include "integrators/step_size.hpp"
#include "passes/differentiate.hpp"

namespace orrery::integrators {
namespace {

using ir::Expr;

constexpr std::size_t kPoints = passes::kHistoryDegree + 1;

/// The state of which a delay's input is a plain copy. The step's own polynomial then serves as its record.
std::optional<Emitter::Element> state_behind(const Emitter& e,
                                             const std::vector<const model::Equation*>& writers) {
  if (writers.size() != 1 || writers[0]->timing != model::Equation::Timing::Continuous ||
      !writers[0]->guard.is_true())
    return std::nullopt;
  const ir::Node& value = writers[0]->value.node();
  if (value.kind != ir::Node::Kind::Read || !value.operands.empty()) return std::nullopt;
  for (std::size_t block = 0; block < e.model.states.size(); ++block) {
    const model::State& state = e.model.states[block];
    const std::int64_t index = value.access.offset - state.offset;
    if (state.variable == value.access.variable && index >= 0 &&
        std::cmp_less(index, std::max<std::size_t>(state.size, 1)))
      return Emitter::Element{block, Value::integer(index)};
  }
  return std::nullopt;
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

DelayRecorder::DelayRecorder(Emitter& emitter)
    : e_(emitter), points_(e_.parameter(kPoints)), probe_(e_.control(Emitter::Lifetime::Scratch)) {
  std::vector<double>& points = e_.model.variables[points_].table;
  for (const double fraction : chebyshev_points(passes::kHistoryDegree)) points.push_back(2 * fraction - 1);
  to_powers_ = power_weights(points);

  std::vector<std::vector<const model::Equation*>> writers(e_.model.variables.size());
  for (const model::Equation& equation : e_.model.equations)
    writers[equation.variable()].push_back(&equation);
  for (const model::TransportDelay& delay : e_.model.delays) {
    std::optional<Emitter::Element> state = state_behind(e_, writers[delay.input]);
    const auto is_continuous = [](const model::Equation* equation) {
      return equation->timing != model::Equation::Timing::Discrete;
    };
    if (state && std::ranges::any_of(writers[e_.state[state->block]], is_continuous)) state.reset();
    sources_.push_back({state, sample_count_, e_.data(Emitter::Lifetime::Run)});
    if (!state) sample_count_ += kPoints;
  }
  samples_ = e_.data(Emitter::Lifetime::Scratch, sample_count_);
  e_.mark_written(e_.model.histories);
  for (const model::TransportDelay& delay : e_.model.delays) {
    for (const int variable :
         {delay.block, delay.capacity, delay.steps, delay.jumps, delay.longest, delay.earliest})
      e_.mark_written(variable);
  }
}

Value DelayRecorder::needs_room(const Emitter& emitter) {
  Value needs = Value::truth(false);
  for (const model::TransportDelay& delay : emitter.model.delays)
    needs = needs || emitter.get(delay.steps) + 2.0 > emitter.get(delay.capacity);
  return needs;
}

void DelayRecorder::store(const Value& address, const Value& value, std::size_t offset) const {
  e_.frame->set(e_.model.histories, value, int_add(to_int(address), Value::integer(offset)));
}

void DelayRecorder::note_jump(const model::TransportDelay& delay, const Value& time) const {
  const Value place = e_.get(delay.block) + e_.get(delay.capacity) + e_.get(delay.jumps);
  const Value is_known =
      e_.is_set(delay.jumps) && e_.frame->get(e_.model.histories, to_int(place - 1.0)) >= time;
  e_.when(!is_known && e_.get(delay.jumps) < e_.get(delay.steps), [&] {
    store(place, time);
    e_.increase(delay.jumps);
    if (delay.jump_crossing)
      e_.set(delay.jump_crossing->lower, max(e_.get(delay.jump_crossing->lower), -time));
  });
}

/// Two corners may enclose a pulse, over which a later step would pass. So they count as jumps.
void DelayRecorder::append_with_corner(std::size_t number, const Record& record) {
  const model::TransportDelay& delay = e_.model.delays[number];
  const Expr start = Expr::read(e_.controls.step_start);
  const Expr slope = passes::derivative_of(
      passes::recall(e_.model, delay, start, Expr::read(probe_)),
      [&](const Expr& read) { return ir::same_element(read.node(), start.node()) ? 1.0 : 0.0; });
  e_.set(probe_, e_.get(e_.controls.step_start));
  const Value has_past = e_.is_set(delay.steps);
  const ir::Local before = e_.code().local(0.0);
  e_.when(has_past, [&] { before.set(e_.frame->evaluate(slope)); });
  append(delay, record);
  const Value after = e_.frame->evaluate(slope);
  const Value change = abs(after - before.get());
  const Value length = e_.get(e_.controls.step_finish) - e_.get(e_.controls.step_start);
  e_.when(has_past && change > 0.5 * max(abs(after), abs(before.get())) &&
              change * length > 100.0 * tolerance_of(number, record[2]),
          [&] { note_jump(delay, e_.get(e_.controls.step_start)); });
}

Value DelayRecorder::tolerance_of(std::size_t delay, const Value& input) const {
  const Value relative = e_.get(e_.controls.relative_tolerance);
  const Value given = e_.get(e_.controls.absolute_tolerance);
  return fma(abs(input), relative,
             select(given > 0.0, given, fma(1e-3 * relative, e_.get(sources_[delay].peak), 1e-150)));
}

Value DelayRecorder::longest_step() const {
  constexpr double kMostRecords = 3;
  Value longest = std::numeric_limits<double>::infinity();
  for (const model::TransportDelay& delay : e_.model.delays) {
    const Expr past = Expr::read(e_.signals.time) - Expr::read(delay.duration);
    const ir::Local room = e_.code().local(longest);
    e_.when(e_.get(delay.steps) > kMostRecords, [&] {
      const Value present = e_.frame->evaluate(
          Expr::search(e_.model.histories, Expr::read(delay.block), Expr::read(delay.steps), past));
      const Value last = present + kMostRecords;
      const Value end = e_.frame->get(e_.model.histories,
                                      to_int(e_.get(delay.block) + min(last, e_.get(delay.steps) - 1.0)));
      room.set(select(last < e_.get(delay.steps), min(end - e_.frame->evaluate(past), longest), longest));
    });
    longest = room.get();
  }
  return longest;
}

void DelayRecorder::note_jumps() {
  const Expr now = Expr::read(e_.signals.time);
  const Value time = e_.get(e_.signals.time);
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const model::TransportDelay& delay = e_.model.delays[i];
    e_.set(sources_[i].peak, max(abs(e_.get(delay.input)), e_.get(sources_[i].peak)));
    if (!delay.jump_crossing) continue;

    e_.when(e_.is_set(delay.steps), [&] {
      const Value input = e_.get(delay.input);

      e_.when(abs(input - e_.frame->evaluate(passes::recall(e_.model, delay, now, now))) >
                  10.0 * tolerance_of(i, input),
              [&] { note_jump(delay, time); });
    });
  }
}

DelayRecorder::Record DelayRecorder::record_of(const Source& source) const {
  const Controls& c = e_.controls;
  const Value start = e_.get(c.step_start);
  const Value length = e_.get(c.step_finish) - start;
  if (source.state) {
    Record record = {start, 1.0 / length, e_.get(c.origin, *source.state)};
    for (std::size_t m = 0; m < c.polynomial.size(); ++m)
      record.at(m + 3) = e_.get(c.polynomial[m], *source.state);
    return record;
  }
  const auto sample = [&](std::size_t j) {
    return e_.frame->get(samples_, Value::integer(source.first_sample + j));
  };
  Record record = {fma(0.5, length, start), 2.0 / length, sample(0)};
  for (std::size_t m = 0; m < kPoints; ++m) {
    for (std::size_t j = 1; j < kPoints; ++j)
      record[m + 2] = fma(to_powers_[m][j], sample(j) - sample(0), record[m + 2]);
  }
  return record;
}

Value DelayRecorder::sound_share() const {
  Value error = 1e-30;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].state) continue;
    // The last two terms of the same polynomial as a Chebyshev series.
    const Record record = record_of(sources_[i]);
    const Value last_terms = abs(record.rbegin()[0]) / 64.0 + abs(record.rbegin()[1]) / 32.0;
    error = max(last_terms / (10.0 * tolerance_of(i, abs(record[2]) + abs(record[3]))), error);
  }
  const Value share = rough_exp2(clamp(rough_log2(error) * (-1.0 / 6) - 0.3, -3.0, 10.0));
  return select(error > 1.0, share, max(share, 1.0));
}

/// A step that is being repeated replaces its own record.
void DelayRecorder::append(const model::TransportDelay& delay, const Record& record) {
  const Value start = e_.get(e_.controls.step_start);
  const Value block = e_.get(delay.block);
  const Value count = e_.get(delay.steps);
  const Value last_start = e_.frame->get(e_.model.histories, to_int(block + max(count - 1.0, 0.0)));
  e_.when(count > 0.0 && last_start >= start, [&] { e_.increase(delay.steps, -1.0); });
  const Value step = e_.get(delay.steps);
  const Value place = fma(step, passes::kRecordSize, fma(e_.get(delay.capacity), 2.0, block));
  e_.increase(delay.steps);
  store(block + step, start);
  for (std::size_t i = 0; i < record.size(); ++i) store(place, record[i], i);
}

/// It leaves the model at the end of the step.
void DelayRecorder::sample_inputs() {
  const auto evaluate = [&](const Value& fraction) {
    move_along_step(e_, fraction);
    e_.run(e_.slices.monitored);
  };
  if (sample_count_ == 0) return evaluate(1.0);
  e_.code().count(kPoints, [&](const Value& j) {
    evaluate(fma(e_.frame->get(points_, j), 0.5, 0.5));
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (sources_[i].state) continue;
      e_.frame->set(samples_, e_.get(e_.model.delays[i].input),
                    int_add(j, Value::integer(sources_[i].first_sample)));
    }
  });
}

Value DelayRecorder::record(const Value& relative_tolerance) {
  const std::vector<model::TransportDelay>& delays = e_.model.delays;
  sample_inputs();
  const ir::Local may_stand = e_.code().local(Value::truth(true));
  const Value length = e_.get(e_.controls.step_finish) - e_.get(e_.controls.step_start);
  for (std::size_t i = 0; i < delays.size(); ++i) {
    const model::TransportDelay& delay = delays[i];
    const Value duration = e_.get(delay.duration);
    const Value reads_itself = duration < length * (1 - 1e-9);
    e_.set(delay.longest, max(duration, e_.get(delay.longest)));
    may_stand.set(may_stand.get() && (!reads_itself || e_.is_set(delay.steps)));
    e_.when(reads_itself && e_.is_set(delay.steps), [&] {
      const Expr now = Expr::read(e_.signals.time);
      const Value input = e_.get(delay.input);
      const Value mistake = abs(e_.frame->evaluate(passes::recall(e_.model, delay, now, now)) - input);
      may_stand.set(
          may_stand.get() &&
          !(mistake > (e_.plan.is_adaptive() ? tolerance_of(i, input) : abs(input) * relative_tolerance)));
    });
    delay.jump_crossing ? append_with_corner(i, record_of(sources_[i]))
                        : append(delay, record_of(sources_[i]));
  }
  return may_stand.get();
}

}  // namespace orrery::integrators
