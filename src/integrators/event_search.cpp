#include "integrators/event_search.hpp"

#include <algorithm>

#include "integrators/dense_output.hpp"

namespace orrery::integrators {
namespace {

constexpr double kNowhere = 2;
/// A suspicion that no sample confirms is dropped in windows this narrow. Its depth would be below rounding.
constexpr double kNarrowestDoubt = 1e-7;
constexpr double kMostWindows = 1000;

}  // namespace

EventSearch::EventSearch(Emitter& emitter, int degree)
    : e_(emitter), degree_(degree), points_(e_.parameter(degree + 1)) {
  for (const model::ZeroCrossing& zero_crossing : e_.model.zero_crossings)
    count_ += std::max<std::size_t>(1, e_.model.variables[zero_crossing.value].size);
  e_.model.variables[points_].table = chebyshev_points(degree);
  to_bernstein_ = bernstein_weights(chebyshev_points(degree));
  samples_ = e_.data(Emitter::Lifetime::Scratch, count_ * (degree + 1));
  for (int* array : {&lower_, &upper_, &noise_, &range_})
    *array = e_.data(Emitter::Lifetime::Scratch, count_);
  is_read_.resize(e_.model.variables.size());
  for (const ir::Assignment* equation : e_.slices.monitored)
    equation->for_each_read([&](const ir::Node& node) { is_read_[node.access.variable] = 1; });
}

/// Copies one part of every zero crossing into a row of `array`.
void EventSearch::gather(int model::ZeroCrossing::*part, int array, const Value& row) {
  std::vector<int> variables;
  variables.reserve(e_.model.zero_crossings.size());
  for (const model::ZeroCrossing& zero_crossing : e_.model.zero_crossings)
    variables.push_back(zero_crossing.*part);
  e_.gather(variables, array, int_times(row, Value::integer(count_)));
}

void EventSearch::sample(const Value& fraction, const Value& row) {
  move_along_step(e_, fraction, is_read_);
  e_.run(e_.slices.monitored);
  gather(&model::ZeroCrossing::value, samples_, row);
}

Value EventSearch::point_of(const Value& row, const Window& window) const {
  const Value point = e_.frame->get(points_, row);
  return select(point < 1.0, fma(point, window.to - window.from, window.from), window.to);
}

Value EventSearch::sample_of(const Value& row, const Value& i) const {
  return e_.frame->get(samples_, int_add(i, int_times(row, Value::integer(count_))));
}

/// Bounds that are equal belong to a statement that has not run yet.
Value EventSearch::is_live(const Value& i) const {
  return e_.frame->get(lower_, i) < e_.frame->get(upper_, i);
}

Value EventSearch::is_outside(const Value& value, const Value& i) const {
  return value <= e_.frame->get(lower_, i) || value > e_.frame->get(upper_, i);
}

EventSearch::Verdict EventSearch::judge(const Value& is_first_window) {
  ir::Frame& frame = *e_.frame;
  const auto sampled = [&](int j, const Value& i) { return sample_of(Value::integer(j), i); };
  const auto least = [&](const std::function<Value(const Value&)>& term) {
    return -e_.code().reduce(ir::Op::Max, count_, [&](const Value& i) { return -term(i); });
  };

  const Value first_outside = least([&](const Value& i) {
    Value first = degree_ + 1.0;
    for (int j = degree_; j >= 0; --j) first = select(is_outside(sampled(j, i), i), j, first);
    return select(is_live(i), first, degree_ + 1.0);
  });
  const Value clear_share = least([&](const Value& i) {
    const Value start = sampled(0, i);
    Value previous = 0.0;
    Value lowest = 0.0;
    Value highest = 0.0;
    Value steepest = 0.0;
    for (int m = 1; m <= degree_; ++m) {
      Value coefficient = 0.0;
      for (int j = 1; j <= degree_; ++j)
        coefficient = fma(to_bernstein_[m][j], sampled(j, i) - start, coefficient);
      lowest = min(lowest, coefficient);
      highest = max(highest, coefficient);
      steepest = max(steepest, abs(coefficient - previous));
      previous = coefficient;
    }
    const Value noise = select(is_first_window, 1e-12 * (highest - lowest), frame.get(noise_, i));
    frame.set(noise_, noise, i);
    const Value room_below = start - frame.get(lower_, i);
    const Value room_above = frame.get(upper_, i) - start;
    const Value comes_near = min(room_below + lowest, room_above - highest) < noise;
    frame.set(range_, select(comes_near && is_live(i), highest - lowest, 0.0), i);
    const Value may_fall = room_below + lowest < -noise;
    const Value may_rise = room_above - highest < -noise;
    const Value room =
        select(may_fall, select(may_rise, min(room_below, room_above), room_below), room_above);
    return select((may_fall || may_rise) && is_live(i), clamp(room / (degree_ * steepest), 0.0, 1.0),
                  kNowhere);
  });
  return {first_outside, clear_share};
}

Value EventSearch::excess(const Value& row) {
  constexpr double kTiny = 1e-100;
  ir::Frame& frame = *e_.frame;
  return e_.code().reduce(ir::Op::Max, count_, [&](const Value& i) {
    const Value value = sample_of(row, i);
    const Value range = frame.get(range_, i);
    const Value distance = max(frame.get(lower_, i) - value, value - frame.get(upper_, i));
    const Value scaled = count_ == 1 ? distance : distance / range;
    return select(is_outside(value, i) && is_live(i), max(scaled, kTiny),
                  select(range > 0.0, min(scaled, -kTiny), -1.0));
  });
}

/// False position, with Anderson and Bjorck's remedy for an end that stays put. Probes keep a margin from
/// both ends, which closes the bracket. Where rounding hides the slope the margin grows, and this becomes
/// bisection.
EventSearch::Window EventSearch::close_in(const Value& first_outside, const Window& window,
                                          const Value& resolution) {
  constexpr double kPatience = 12;
  ir::Builder& code = e_.code();
  const Value outside_row = to_int(clamp(first_outside, 1.0, degree_));
  const Value inside_row = int_add(outside_row, Value::integer(-1));
  const ir::Local newest = code.local(point_of(outside_row, window));
  const ir::Local newest_excess = code.local(excess(outside_row));
  const ir::Local other = code.local(point_of(inside_row, window));
  const ir::Local other_excess = code.local(excess(inside_row));
  const ir::Local margin = code.local(0.75 * resolution);
  const ir::Local probes = code.local(0.0);
  code.repeat([&] {
    const Value u = newest.get();
    const Value f = newest_excess.get();
    const Value low = min(u, other.get());
    const Value high = max(u, other.get());
    const Value estimate = fma(other.get() - u, f / (f - other_excess.get()), u);
    const Value kept = min(margin.get(), 0.5 * (high - low));
    const Value probe = min(max(estimate, low + kept), high - kept);  // A NaN gives the low end
    sample(probe, Value::integer(0));
    const Value found = excess(Value::integer(0));

    const Value same_side = (found > 0.0 && f > 0.0) || (found <= 0.0 && f <= 0.0);
    const Value gain = 1.0 - found / f;
    const Value across = select(same_side, other.get(), u);
    other_excess.set(select(same_side, other_excess.get() * select(gain > 0.0, gain, 0.5), f));
    other.set(across);
    newest.set(probe);
    newest_excess.set(found);
    margin.set(margin.get() * select(equal(probe, estimate) && probes.get() < kPatience, 1.0, 4.0));
    probes.set(probes.get() + 1.0);
    return abs(probe - across) > resolution;
  });
  return {min(newest.get(), other.get()), max(newest.get(), other.get())};
}

Value EventSearch::first_crossing() {
  ir::Builder& code = e_.code();
  gather(&model::ZeroCrossing::lower, lower_, Value::integer(0));
  gather(&model::ZeroCrossing::upper, upper_, Value::integer(0));
  const Value start = e_.get(e_.controls.step_start);
  const Value finish = e_.get(e_.controls.step_finish);
  const Value resolution = 0x1p-51 * max(1.0, max(abs(start), abs(finish)) / (finish - start));

  // An earlier crossing would not advance the time, and rounding might have undone it by then.
  const ir::Local from = code.local(min(resolution, 1.0));
  const ir::Local to = code.local(1.0);
  const ir::Local checked = code.local(from.get());  // The last `from` that a sample confirmed
  const ir::Local limit = code.local(1.0);           // Of the part that may hold an earlier crossing
  const ir::Local crossing = code.local(kNowhere);
  const ir::Local windows = code.local(0.0);
  code.repeat([&] {
    const Window window{from.get(), to.get()};
    const auto& [a, b] = window;
    code.count(degree_ + 1, [&](const Value& row) { sample(point_of(row, window), row); });
    const Verdict verdict = judge(equal(windows.get(), 0.0));
    const Value has_crossed = verdict.first_outside <= degree_;
    const Value has_overshot = equal(verdict.first_outside, 0.0);
    crossing.set(select(has_overshot, a, crossing.get()));
    limit.set(select(has_overshot, a, limit.get()));
    code.when(has_crossed && !has_overshot, [&] {
      const Window bracket = close_in(verdict.first_outside, window, resolution);
      limit.set(bracket.from);
      crossing.set(bracket.to);
    });

    // What lies before a crossing is searched again, since it may hold an earlier one.
    const Value end = limit.get();
    const Value is_clear = !has_crossed && (verdict.clear_share > 1.0 || b - a < kNarrowestDoubt);
    const Value advance =
        select(has_crossed || verdict.clear_share > 1.0, 0.0, 0.999 * verdict.clear_share * (b - a));
    const Value next = select(is_clear, b, select(has_overshot, checked.get(), a + advance));
    // After a long stride the doubtful place is close ahead. Otherwise the window is halved.
    const Value narrowed = select(advance > 0.05 * (end - a), next + 0.25 * advance, 0.5 * (next + b));
    checked.set(select(has_overshot, checked.get(), a));
    from.set(next);
    to.set(select(is_clear || has_crossed, end, min(end, narrowed + resolution)));
    windows.set(windows.get() + 1.0);
    return end - next > resolution && windows.get() < kMostWindows;
  });
  return crossing.get();
}

}  // namespace orrery::integrators
