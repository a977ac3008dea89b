#include "integrators/event_search.hpp"

#include <algorithm>

#include "integrators/dense_output.hpp"

namespace orrery::integrators {
namespace {

constexpr double kNowhere = 2;
/// A suspicion that no sample confirms is dropped in windows this narrow. Its depth would be below rounding.
constexpr double kNarrowestDoubt = 1e-9;
constexpr double kMostWindows = 1000;

std::vector<int> values_of(const model::Model& model) {
  std::vector<int> values;
  values.reserve(model.zero_crossings.size());
  for (const model::ZeroCrossing& zero_crossing : model.zero_crossings) values.push_back(zero_crossing.value);
  return values;
}

}  // namespace

EventSearch::EventSearch(Emitter& emitter, int degree)
    : e_(emitter),
      degree_(degree),
      is_strict_(e_.control()),
      enclosures_(e_, e_.slices.monitored, values_of(e_.model), 1),
      points_(e_.parameter(degree + 1)) {
  for (const model::ZeroCrossing& zero_crossing : e_.model.zero_crossings)
    count_ += std::max<std::size_t>(1, e_.model.variables[zero_crossing.value].size);
  e_.model.variables[points_].table = chebyshev_points(degree);
  to_bernstein_ = bernstein_weights(chebyshev_points(degree));
  samples_ = e_.data(Emitter::Lifetime::Scratch, count_ * (degree + 1));
  for (int* array : {&lower_, &upper_, &noise_, &remainder_, &turns_, &range_})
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
  enclosures_.sample();
  gather(&model::ZeroCrossing::value, samples_, row);
}

void EventSearch::find_remainders() {
  enclosures_.find_remainders();
  std::size_t start = 0;
  for (const model::ZeroCrossing& zero_crossing : e_.model.zero_crossings) {
    const std::size_t size = std::max<std::size_t>(1, e_.model.variables[zero_crossing.value].size);
    e_.code().lanes(size, [&](const Value& i) {
      e_.frame->set(remainder_, e_.frame->evaluate(enclosures_.remainder(zero_crossing.value), i),
                    int_add(i, Value::integer(start)));
    });
    start += size;
  }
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
  return value < e_.frame->get(lower_, i) || value > e_.frame->get(upper_, i);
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
    Value most_rise = 0.0;
    Value most_fall = 0.0;
    for (int m = 1; m <= degree_; ++m) {
      Value coefficient = 0.0;
      for (int j = 1; j <= degree_; ++j)
        coefficient = fma(to_bernstein_[m][j], sampled(j, i) - start, coefficient);
      lowest = min(lowest, coefficient);
      highest = max(highest, coefficient);
      most_rise = max(most_rise, coefficient - previous);
      most_fall = max(most_fall, previous - coefficient);
      previous = coefficient;
    }
    const Value noise = select(is_first_window, 1e-12 * (highest - lowest), frame.get(noise_, i));
    frame.set(noise_, noise, i);
    const Value remainder = enclosures_.may_be_rough() ? max(frame.get(remainder_, i), 0.0) : 0.0;
    const Value room_below = start - frame.get(lower_, i) - remainder;
    const Value room_above = frame.get(upper_, i) - start - remainder;
    const Value comes_near = min(room_below + lowest, room_above - highest) <= noise;
    frame.set(turns_, select(comes_near && is_live(i), min(most_rise, most_fall) + remainder, 0.0), i);
    frame.set(range_, select(comes_near && is_live(i), highest - lowest, 0.0), i);
    const Value may_fall = room_below + lowest < -noise;
    const Value may_rise = room_above - highest < -noise;
    const Value room =
        select(may_fall, select(may_rise, min(room_below, room_above), room_below), room_above);
    return select((may_fall || may_rise) && is_live(i),
                  min(max(room / (degree_ * max(most_rise, most_fall)), 0.0), 1.0), kNowhere);
  });
  const Value turns =
      e_.code().reduce(ir::Op::Max, count_, [&](const Value& i) { return frame.get(turns_, i); });
  return {first_outside, clear_share, turns <= 0.0};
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

void EventSearch::note_strictness(const Value& row) {
  const Value kinds = e_.code().reduce(ir::Op::Max, count_, [&](const Value& i) {
    const Value value = sample_of(row, i);
    const Value bound =
        select(value < e_.frame->get(lower_, i), e_.frame->get(lower_, i), e_.frame->get(upper_, i));
    return select(is_outside(value, i) && is_live(i), select(equal(bound, 0.0), 1.0, 2.0), 0.0);
  });
  e_.set(is_strict_, select(kinds > 0.0, 2.0 - kinds, e_.get(is_strict_)));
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
  note_strictness(outside_row);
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
    note_strictness(Value::integer(0));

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

/// The states lie within the hull of their polynomials' Bernstein coefficients.
Value EventSearch::is_clear() const {
  const Controls& c = e_.controls;
  enclosures_.set_ranges(e_.get(c.step_start), e_.get(c.step_finish), [&](const Emitter::Element& element) {
    const Value origin = e_.get(c.origin, element);
    Value low = min(origin, e_.get(c.destination, element));
    Value high = max(origin, e_.get(c.destination, element));
    const std::size_t degree = c.polynomial.size();
    for (std::size_t k = 1; k < degree; ++k) {
      Value coefficient = origin;
      double weight = 1;
      for (std::size_t m = 0; m < k; ++m) {
        weight *= static_cast<double>(k - m) / static_cast<double>(degree - m);
        coefficient = fma(weight, e_.get(c.polynomial[m], element), coefficient);
      }
      low = min(low, coefficient);
      high = max(high, coefficient);
    }
    return std::pair{low, high};
  });
  enclosures_.find_ranges();

  // The enclosures know nothing of the duties of a slide.
  Value doubt = e_.get(e_.signals.sliding);
  for (const auto& [value, lower, upper] : e_.model.zero_crossings) {
    const ir::Enclosure& range = enclosures_.range(value);
    const ir::Expr least = e_.model.whole(lower);
    const ir::Expr most = e_.model.whole(upper);
    const ir::Expr may_cross = indicator(least < most && !(range.low >= least && range.high <= most));
    doubt = max(doubt, e_.code().reduce(ir::Op::Max, std::max<std::size_t>(e_.model.variables[value].size, 1),
                                        [&](const Value& i) { return e_.frame->evaluate(may_cross, i); }));
  }
  return doubt <= 0.0;
}

Value EventSearch::first_crossing() {
  const ir::Local crossing = e_.code().local(kNowhere);
  e_.when(!is_clear(), [&] { search(crossing); });
  return crossing.get();
}

void EventSearch::search(const ir::Local& crossing) {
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
  const ir::Local narrowest = code.local(kNarrowestDoubt);
  const ir::Local windows = code.local(0.0);
  code.repeat([&] {
    const Window window{from.get(), to.get()};
    const auto& [a, b] = window;
    enclosures_.forget_samples();
    code.count(degree_ + 1, [&](const Value& row) { sample(point_of(row, window), row); });
    if (enclosures_.may_be_rough()) find_remainders();
    const Verdict verdict = judge(equal(windows.get(), 0.0));
    const Value has_crossed = verdict.first_outside <= degree_;
    const Value has_overshot = equal(verdict.first_outside, 0.0);
    crossing.set(select(has_overshot, a, crossing.get()));
    limit.set(select(has_overshot, a, limit.get()));
    code.when(has_crossed && !has_overshot, [&] {
      const Window bracket = close_in(verdict.first_outside, window, resolution);
      limit.set(select(verdict.is_monotonic, a, bracket.from));
      crossing.set(bracket.to);
    });

    // What lies before a crossing is searched again, if it may hold an earlier one.
    const Value end = limit.get();
    const Value is_clear = !has_crossed && (verdict.clear_share > 1.0 || b - a < narrowest.get());
    // A value that runs along its bound stays in doubt, so each doubt that is dropped lets the next be wider.
    narrowest.set(
        select(verdict.clear_share > 1.0, kNarrowestDoubt, select(is_clear, 4.0, 1.0) * narrowest.get()));
    const Value advance =
        select(has_crossed || verdict.clear_share > 1.0, 0.0, 0.999 * verdict.clear_share * (b - a));
    const Value next = select(is_clear, b, select(has_overshot, checked.get(), a + advance));
    // After a long stride the doubtful place is close ahead. Otherwise the window is halved.
    const Value narrowed = select(advance > 0.05 * (end - a), next + 0.25 * advance, 0.5 * (next + b));
    checked.set(select(has_overshot, checked.get(), a));
    from.set(next);
    to.set(select(has_crossed, end, min(end, select(is_clear, fma(b - a, 4.0, b), narrowed) + resolution)));
    windows.set(windows.get() + 1.0);
    return end - next > resolution && windows.get() < kMostWindows;
  });
  // The step then ends where the search gave up, and the next goes on from there.
  crossing.set(select(windows.get() < kMostWindows, crossing.get(), min(from.get(), crossing.get())));
}

}  // namespace orrery::integrators
