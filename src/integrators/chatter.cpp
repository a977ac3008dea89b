#include "integrators/chatter.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace orrery::integrators {
namespace {

using Element = Emitter::Element;

/// A step moves a state by at most this many relative tolerances of its size.
constexpr double kAmplitude = 20;
/// The attempts over which the pace is judged.
constexpr double kWindow = 32;
constexpr double kShortestSpell = 16;
constexpr double kLongestSpell = 16384;
/// Steps have collapsed below this share of the horizon: soon where switches are seen, and otherwise in the
/// long run.
constexpr double kCollapsed = 1e-9;
constexpr double kCrawling = 1e-7;
constexpr double kPatience = 1000;

}  // namespace

Chatter::Chatter(Emitter& emitter, const Tolerances& tolerances)
    : e_(emitter),
      tolerances_(tolerances),
      is_on_(e_.model.event_iteration ? e_.model.event_iteration->chatters : e_.control()),
      size_(e_.field(Emitter::Lifetime::Run)),
      length_(e_.control()),
      longest_(e_.control(Emitter::Lifetime::Restarted)),
      spell_(e_.control()),
      countdown_(e_.control()),
      since_(e_.control()),
      firings_(e_.control()),
      events_(e_.control()),
      slow_windows_(e_.control()) {
  e_.mark_written(is_on_);
  if (e_.model.event_iteration) e_.mark_written(e_.model.event_iteration->is_tangled);
  if (e_.plan.lanes > 1) e_.model.variables[is_on_].per_lane = e_.kernel.storage[is_on_].per_lane = true;
  for (const Field& cold : {size_, Field{length_, spell_, since_, firings_, slow_windows_}}) {
    for (const int variable : cold) e_.kernel.storage[variable].in_memory = true;
  }
}

bool Chatter::is_needed(const Emitter& emitter) {
  using enum ir::Op;
  bool may_jump = false;
  for (const ir::Assignment* equation : emitter.slices.stage) {
    visit(equation->value, [&](const ir::Expr& expr) {
      may_jump = may_jump || std::ranges::count(std::array{Select, CopySign, Sqrt}, expr->op) > 0;
    });
  }
  return emitter.plan.named && (may_jump || emitter.model.event_iteration);
}

/// A time within which the smooth part of the motion changes little.
Value Chatter::horizon() const {
  const Value elapsed = e_.get(e_.signals.time) - e_.get(e_.signals.start);
  const Value guess = min(max(elapsed, e_.get(e_.controls.next_step)), 0.02 * e_.get(e_.signals.span));
  return max(max(e_.get(longest_), guess), 0x1p-29 * abs(e_.get(e_.signals.time)));
}

Value Chatter::choose_length() const {
  const Value time = horizon();
  const Value speed = e_.reduce(ir::Op::Max, [&](const Element& element) {
    const Value x = abs(e_.get(e_.state, element));
    const Value travel = abs(e_.get(e_.rate, element)) * time;
    const Value before = select(e_.is_set(spell_), e_.get(size_, element), tolerances_.peak(element));
    const Value size = select(x > travel, max(x, before), before);
    e_.set(size_, element, size);
    // A state that has been 0 but for rounding has no size to go by.
    return select(size > 1e-12 * travel, travel / size, 0.0);
  });
  // Equal steps would land exactly on a surface again and again.
  const Value turns = e_.get(countdown_) * std::numbers::phi;
  const Value share = fma(turns - floor(turns), 0.5, 0.75) * kAmplitude * e_.get(e_.signals.tolerance);
  const Value length = share * time / max(speed, 1.0);
  e_.set(length_, length);
  return length;
}

/// Under `auto`, which leaves no step to stability, a crawl is a jump that no switch shows, as v/|v| has.
Value Chatter::has_collapsed(const Value& pace) const {
  const Value switches = e_.get(events_) >= 0.25 * kWindow || e_.is_set(e_.signals.sliding);
  const Value crawls = Value::truth(e_.plan.switches_rule) && e_.get(slow_windows_) > kPatience;
  return pace < select(crawls, kCrawling, select(switches, kCollapsed, 0.0)) * horizon();
}

Value Chatter::review(const Value& shortest) {
  const auto& iteration = e_.model.event_iteration;
  const Value was_on = is_on();
  // Duties that cannot be found fail every step.
  const Value is_stuck = e_.is_set(e_.signals.sliding) && e_.get(e_.controls.next_step) < shortest &&
                         e_.is_set(e_.controls.next_step);
  const Value is_tangled = iteration ? e_.is_set(iteration->is_tangled) || is_stuck : Value::truth(false);
  const Value countdown = e_.get(countdown_) - 1.0;
  e_.set(countdown_, countdown);
  e_.when(was_on || is_tangled || countdown <= 0.0, [&] {
    const Value length = choose_length();
    const Value ends_window = !was_on && equal(countdown, 0.0);
    const Value pace = (e_.get(e_.signals.time) - e_.get(since_)) * (1 / kWindow);
    // Time stepping must be the quicker way, and would let a bouncing ball through the floor.
    const Value is_slow = pace < length && equal(e_.get(e_.signals.fired), e_.get(firings_));
    const Value slow_windows = e_.get(slow_windows_) + indicator(pace < kCrawling * horizon());
    e_.set(slow_windows_, select(ends_window, select(is_slow, slow_windows, 0.0), e_.get(slow_windows_)));

    const Value begins = !was_on && (is_tangled || (ends_window && is_slow && has_collapsed(pace)));
    const Value goes_on = (begins || (was_on && countdown > 0.0)) && length > shortest;
    e_.when(begins || (ends_window && !is_slow && e_.is_set(spell_)), [&] {
      e_.set(spell_, clamp(select(begins, 2.0, 0.5) * e_.get(spell_), kShortestSpell, kLongestSpell));
    });
    e_.set(countdown_, select(goes_on, select(was_on, countdown, e_.get(spell_)), kWindow));
    e_.set(is_on_, goes_on);
    e_.set(since_, e_.get(e_.signals.time));
    e_.set(firings_, e_.get(e_.signals.fired));
    e_.set(events_, 0.0);
    if (iteration) e_.set(iteration->is_tangled, 0.0);
  });
  return !equal(indicator(was_on), e_.get(is_on_));
}

void Chatter::step(const Value& limit) {
  const Controls& c = e_.controls;
  const Value start = e_.get(c.step_start);
  // A spell may start exactly on a surface, where both of two rivals are switched on.
  const Value is_first = e_.get(countdown_) + 1.0 >= e_.get(spell_);
  const Value length = max(select(is_first, 1e-3, 1.0) * e_.get(length_), 0x1p-48 * abs(start));
  const Value finish = select(fma(length, 1.001, start) >= limit, limit, start + length);
  e_.set(c.step_finish, finish);
  e_.set(e_.signals.stride, finish - start);
  e_.set(c.next_step, 8.0 * e_.get(length_));
  e_.for_each([&](const Element& element) {
    const Value x = e_.get(e_.state, element);
    const Value change = (finish - start) * e_.get(e_.rate, element);
    e_.set(c.origin, element, x);
    for (const Field& term : c.polynomial) e_.set(term, element, &term == c.polynomial.data() ? change : 0.0);
    if (!c.destination.empty()) e_.set(c.destination, element, x + change);
    e_.set(e_.state, element, x + change);
  });
}

void Chatter::note_step(const Value& length, const Value& ends_in_event) const {
  e_.set(longest_, max(e_.get(longest_), length));
  e_.increase(events_, indicator(ends_in_event));
}

}  // namespace orrery::integrators
