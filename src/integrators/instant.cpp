#include "integrators/instant.hpp"

#include <algorithm>
#include <limits>

#include "integrators/list_margin.hpp"
#include "integrators/repetition.hpp"

namespace orrery::integrators {
namespace {

constexpr std::size_t kOutputValues = 1 << 13;

/// The latest listed time that belongs to this instant.
Value reach_of_lists(Emitter& e, const Instant& instant) {
  const Value end = e.get(e.controls.end);
  const Value margin = select(instant.has_reached(end), list_margin(end, e.get(e.signals.span)), 0.0);
  return e.get(e.signals.time) + e.get(e.controls.slack) + margin;
}

}  // namespace

Instant::Instant(Emitter& emitter)
    : e_(emitter),
      may_be_disturbed_(e_.slices.may_disturb || !e_.model.zero_crossings.empty() || e_.plan.is_adaptive() ||
                        (!e_.model.noises.empty() && !e_.evaluates_first) || !e_.model.delays.empty()),
      draws_(std::ranges::count(e_.slices.refresh, e_.signals.stream, &ir::Assignment::variable) > 0),
      takes_turns_(e_.model.waiting_sections > 0 && !e_.model.conditions.empty()),
      disturbed_(e_.control()),
      owed_sample_(takes_turns_ ? e_.control() : -1),
      stream_at_instant_(e_.control()),
      peaks_(e_) {
  Controls& c = e_.controls;
  const model::Signals& s = e_.signals;
  for (int* variable : {&c.end, &c.slack, &c.last_sample, &c.output_period, &c.relative_tolerance,
                        &c.absolute_tolerance, &c.largest_step, &c.budget, &c.least_busy}) {
    *variable = e_.parameter();
  }
  for (int* variable :
       {&c.status,         &c.next_sample,   &c.sample_time, &c.until_output, &c.row_count,
        &c.steps,          &c.rejections,    &c.events,      &c.passes,       &c.busy_passes,
        &c.step_start,     &c.step_finish,   &c.is_open,     &c.next_step,    &c.step_limit,
        &c.step_bound,     &c.dense_after,   &c.restarted,   &c.is_stiff,     &c.unreviewed_steps,
        &c.recovery_steps, &c.damping_spell, &c.last_length, &c.last_root,    &c.steps_to_review}) {
    *variable = e_.control();
  }
  for (const int variable : {s.time, s.stride, s.first, s.fresh, s.stepped, s.sampled})
    e_.mark_written(variable);
  if (draws_) e_.kernel.storage[stream_at_instant_].per_lane = e_.kernel.storage[s.stream].per_lane;
  if (draws_) e_.model.variables[stream_at_instant_].per_lane = e_.model.variables[s.stream].per_lane;

  for (const model::Output& output : e_.model.outputs) c.row_width += output.items.size();
  c.row_capacity = e_.model.outputs.empty() ? 0 : 1 + kOutputValues / c.row_width;
  c.rows = e_.data(Emitter::Lifetime::Scratch, c.row_capacity * c.row_width);

  if (e_.model.has_timetables()) e_.mark_written(e_.model.reached);
  for (const model::Clock& clock : e_.model.clocks) {
    e_.mark_written(clock.due);
    Ticker& ticker = c.tickers.emplace_back();
    if (const auto& timetable = clock.timetable) {
      ticker = {.ticks = timetable->upcoming, .next = e_.control()};
      for (const int variable : {timetable->first_due, timetable->upcoming}) e_.mark_written(variable);
      continue;
    }
    for (int* variable : {&ticker.anchor, &ticker.phase, &ticker.numerator, &ticker.denominator,
                          &ticker.ticks, &ticker.next}) {
      *variable = e_.control(Emitter::Lifetime::Restarted);
    }
  }
}

Value Instant::has_reached(const Value& time) const {
  return e_.get(e_.signals.time) + e_.get(e_.controls.slack) >= time;
}

Value Instant::next_stop() const {
  const Value end = e_.get(e_.controls.end);
  Value stop = end;
  for (const Ticker& ticker : e_.controls.tickers) stop = min(stop, e_.get(ticker.next));
  return e_.controls.tickers.empty() ? end : select(stop + e_.get(e_.controls.slack) >= end, end, stop);
}

Value Instant::is_pending() const {
  return e_.model.conditions.empty() ? Value::truth(false) : e_.is_set(e_.signals.pending) || owes_sample();
}

Value Instant::owes_sample() const { return takes_turns_ ? e_.is_set(owed_sample_) : Value::truth(false); }

/// Only after a pass is it known whether a section is due, so a sample comes in a pass of its own.
Value Instant::samples_now(const Value& is_sample) {
  const Value is_quiet = owes_sample() && !e_.is_set(e_.signals.pending);
  e_.set(owed_sample_, (is_sample || owes_sample()) && !is_quiet);
  return is_quiet;
}

Value Instant::is_disturbed() const {
  return may_be_disturbed_ ? e_.is_set(disturbed_) : Value::truth(false);
}

void Instant::disturb(const Value& condition) {
  if (may_be_disturbed_) e_.set(disturbed_, is_disturbed() || condition);
}

Value Instant::has_blown_up() const {
  const Value sum =
      e_.reduce(ir::Op::Add, [&](const Emitter::Element& element) { return e_.get(e_.state, element); });
  return is_unbounded(sum);
}

Value Instant::is_unbounded(const Value& sum) const {
  const Value failed = !(abs(sum) < std::numeric_limits<double>::infinity());
  return e_.plan.lockstep ? e_.code().any(failed) : failed;
}

void Instant::pass_due_rows(const model::Timetable& timetable, const Ticker& ticker) {
  e_.set(timetable.first_due, e_.get(ticker.ticks));
  repeat(e_, e_.plan.lockstep, [&] {
    e_.increase(ticker.ticks);
    e_.set(ticker.next, e_.frame->get(timetable.times, to_int(e_.get(ticker.ticks))));
    return reach_of_lists(e_, *this) >= e_.get(ticker.next);
  });
}

void Instant::tick() {
  if (e_.model.has_timetables()) e_.set(e_.model.reached, reach_of_lists(e_, *this));
  for (std::size_t i = 0; i < e_.model.clocks.size(); ++i) {
    const Ticker& ticker = e_.controls.tickers[i];
    const Value due = e_.model.clocks[i].timetable ? reach_of_lists(e_, *this) >= e_.get(ticker.next)
                                                   : has_reached(e_.get(ticker.next));
    e_.set(e_.model.clocks[i].due, due);
    e_.when(due, [&] {
      if (const auto& timetable = e_.model.clocks[i].timetable) return pass_due_rows(*timetable, ticker);
      e_.increase(ticker.ticks);
      const Value elapsed = fma(e_.get(ticker.ticks), e_.get(ticker.numerator), e_.get(ticker.phase));
      e_.set(ticker.next, e_.get(ticker.anchor) + elapsed / e_.get(ticker.denominator));
    });
  }
}

void Instant::settle(const Value& ends_step, const Value& is_sample) {
  const model::Signals& s = e_.signals;
  const auto clear = [&](int signal) {
    if (e_.kernel.storage[signal].written) e_.set(signal, 0.0);
  };
  const auto is_raised = [&](int signal) {
    return e_.kernel.storage[signal].written ? e_.is_set(signal) : Value::truth(false);
  };
  peaks_.look_before_jump(ends_step);
  e_.set(s.stepped, ends_step);
  const Value is_deferred = e_.plan.defers_last_instant
                                ? !e_.is_set(s.first) && e_.get(s.time) >= e_.get(e_.controls.end)
                                : Value::truth(false);
  e_.set(s.sampled,
         takes_turns_ ? samples_now(is_sample && !is_deferred) || (is_sample && is_deferred) : is_sample);
  e_.when(!is_deferred, [&] {
    tick();
    if (!e_.slices.start.empty())
      e_.when(e_.is_set(s.first) && e_.is_set(s.fresh), [&] { e_.run(e_.slices.start); });
    if (draws_) e_.set(stream_at_instant_, e_.get(s.stream));
    run_with_loops(e_, e_.slices.instant);
    clear(s.pending);
    run_with_loops(e_, e_.slices.discrete);
    if (e_.slices.may_disturb) disturb(e_.frame->evaluate(e_.slices.disturbed));
  });

  if (e_.model.event_iteration) disturb(e_.is_set(s.first));

  const Value is_last = (e_.get(s.time) >= e_.get(e_.controls.end) && !owes_sample()) || is_raised(s.stop);
  const Value failed = has_blown_up();
  const Value opens_run = e_.is_set(s.first) && equal(e_.get(e_.controls.next_sample), 0.0) && !owes_sample();
  e_.when((e_.is_set(s.sampled) || opens_run) && !failed, [&] {
    take_output(is_last);
    schedule_next_sample();
  });
  e_.set(s.first, 0.0);
  e_.set(s.fresh, 1.0);
  const Value faulted = e_.plan.lockstep ? e_.code().any(is_raised(s.fault)) : is_raised(s.fault);
  const Value is_full = is_raised(s.full);
  e_.when(is_full || is_last || failed || faulted, [&] {
    e_.set_status(is_full, Status::Waiting);
    e_.set_status(is_last, Status::Finished);
    e_.set_status(failed, Status::NotFinite);
    e_.set_status(faulted, Status::Faulted);
  });
}

void Instant::take_output(const Value& is_last) {
  const Controls& c = e_.controls;
  if (c.row_capacity == 0) return;
  const Value is_due = e_.get(c.until_output) <= 0.0;
  e_.set(c.until_output, select(is_due, e_.get(c.output_period), e_.get(c.until_output)) - 1.0);
  e_.when(is_due || is_last, [&] {
    peaks_.close_record();
    Value position = to_int(e_.get(c.row_count) * static_cast<double>(c.row_width));
    e_.frame->set(c.rows, e_.get(e_.signals.time), position);
    for (const model::Output& output : e_.model.outputs) {
      for (const ir::Expr& item : output.items) {
        position = int_add(position, Value::integer(1));
        e_.frame->set(c.rows, e_.frame->evaluate(item), position);
      }
    }
    e_.increase(c.row_count);
  });
}

void Instant::schedule_next_sample() {
  const Controls& c = e_.controls;
  if (e_.plan.samples_each_step) return;
  const Value start = e_.get(e_.signals.start);
  Value next = e_.get(c.next_sample) + 1.0;
  if (e_.plan.step_may_change)
    next = max(next, floor((e_.get(e_.signals.time) - start) / e_.get(e_.signals.interval)) + 1.0);
  e_.set(c.next_sample, next);
  // Dividing last makes the third of ten samples in 1 s come at 0.3, rather than at 3 times 0.1.
  const Value span = e_.get(e_.signals.span);
  const Value last = e_.get(c.last_sample);
  e_.set(c.sample_time, start + select(next < last, next * span / last, span));
}

void Instant::refresh() {
  using Phase = model::EventIteration::Phase;
  constexpr double kMostRounds = 50;
  const int stream = e_.signals.stream;
  const std::optional<model::EventIteration>& iteration = e_.model.event_iteration;
  e_.when(iteration ? is_disturbed() || e_.is_set(iteration->drift) : is_disturbed(), [&] {
    const Value resume_at = e_.get(stream);
    const auto evaluate = [&] {
      if (draws_) e_.set(stream, e_.get(stream_at_instant_));
      e_.run(e_.slices.refresh);
    };
    if (iteration) {
      e_.set(iteration->phase, select(is_disturbed(), static_cast<double>(Phase::Probing),
                                      static_cast<double>(Phase::Projecting)));
      const ir::Local rounds = e_.code().local(0.0);
      e_.code().repeat([&] {
        evaluate();
        e_.run(e_.slices.review);
        rounds.set(rounds.get() + 1.0);
        return e_.is_set(iteration->phase) && rounds.get() < kMostRounds;
      });
      e_.set(iteration->phase, static_cast<double>(Phase::Settled));
    } else {
      evaluate();
    }
    if (draws_) e_.set(stream, resume_at);
    e_.set(disturbed_, 0.0);
  });
}

Value Instant::can_go_on() const {
  const Controls& c = e_.controls;
  const Value running = equal(e_.get(c.status), static_cast<double>(Status::Running));
  if (c.row_capacity == 0) return running;
  return running && e_.get(c.row_count) < static_cast<double>(c.row_capacity) && peaks_.has_room();
}

}  // namespace orrery::integrators
