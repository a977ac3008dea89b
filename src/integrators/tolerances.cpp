#include "integrators/tolerances.hpp"

#include <algorithm>

#include "passes/shadow.hpp"

namespace orrery::integrators {
namespace {

using Element = Emitter::Element;
using Lifetime = Emitter::Lifetime;

/// What a state has done so far in the run.
constexpr double kOneSigned = 0;
constexpr double kRisingFromZero = 1;
constexpr double kCrossed = 2;

/// A floor is the relative tolerance of this share of a peak.
constexpr double kShareOfPeak = 1e-3;
/// The front of a chain that fills from 0 is not followed below this share of the largest state, whatever
/// their units may be.
constexpr double kShareOfLargest = 1e-30;
/// Only below this share of the largest state is one taken for a residue of rounding.
constexpr double kResidue = 1e-9;
/// The square of its inverse is still finite.
constexpr double kLeastFloor = 1e-150;
/// A decay that has sunk to that floor may waver about 0, by less than this.
constexpr double kSignless = 1e-140;
constexpr double kUnchecked = 1e100;
/// Of a running error bound.
constexpr double kRounding = 0x1p-51;

/// The large weights of Rodas5P magnify the noise of the rates by about this much.
constexpr double kRosenbrockGain = 100;

/// A state that this many steps at its present rate would use up is running out.
constexpr double kLastSteps = 64;

constexpr double kLenientSteps = 12;
constexpr double kLenientTolerance = 1e-3;

constexpr double kStepsBetweenReviews = 8;
constexpr double kMostStepsBetweenReviews = 256;
constexpr double kRejectionsBetweenMeasurements = 4;

/// Whether each state's derivative depends on a shifted read of what follows from it.
std::vector<char> find_fields(const Emitter& e) {
  passes::Equations equations = passes::continuous_part(e.model);
  passes::Marks is_shifted;
  for (const model::Equation& equation : equations) {
    equation.for_each_read([&](const ir::Node& node) {
      if (node.access.is_shifted()) is_shifted.add(node.access.variable);
    });
  }
  is_shifted = is_shifted.backward(e.model, equations);
  std::vector<char> is_field;
  is_field.reserve(e.model.states.size());
  for (const model::State& state : e.model.states)
    is_field.push_back(
        static_cast<char>(is_shifted.has(state.variable) && e.model.variables[state.variable].is_named()));
  return is_field;
}

}  // namespace

Tolerances::Tolerances(Emitter& emitter)
    : e_(emitter),
      last_(e_.field(Lifetime::Run)),
      peak_(e_.field(Lifetime::Run)),
      lasting_peak_(e_.field(Lifetime::Restarted)),
      history_(e_.field(Lifetime::Run)),
      noise_(e_.field(Lifetime::Run)),
      is_field_(find_fields(e_)),
      rejections_(e_.control()),
      interval_(e_.control()),
      start_(e_.control()),
      lenient_steps_(e_.control()) {
  e_.controls.relative_tolerance = e_.control();
  e_.controls.floor = e_.field(Lifetime::Run);

  passes::Equations source;
  for (const ir::Assignment* equation : e_.slices.stage) {
    if (!equation->is_correction) source.push_back(static_cast<const model::Equation&>(*equation));
  }
  passes::Equations list = source;
  std::erase_if(
      list, [&](const model::Equation& equation) { return e_.slices.recursive[equation.variable()] != 0; });
  const passes::Analyser analyser(e_.model, {});
  const passes::Writer out(e_.model, list, model::Equation::Timing::Continuous);
  rate_magnitudes_ = analyser.magnitudes_of(analyser.repeatable(source), e_.rate, out);
  e_.adopt_new_variables();
  passes::Marks wanted;
  for (const ir::Expr& magnitude : rate_magnitudes_) wanted.add_reads(magnitude);
  magnitudes_ = e_.keep(list, wanted);
}

Value Tolerances::is_at_resolution() const {
  return e_.get(e_.controls.next_step) < 0x1p-44 * abs(e_.get(e_.signals.time));
}

void Tolerances::measure_noise() const {
  e_.run(magnitudes_);
  e_.for_each([&](const Element& element) {
    const Value magnitude = e_.frame->evaluate(rate_magnitudes_[element.block], element.index);
    e_.set(noise_, element, kRounding * magnitude);
  });
}

void Tolerances::review(const Value& is_restart) const {
  const Controls& c = e_.controls;
  const Value relative = e_.get(e_.signals.tolerance);
  const Value given = e_.get(c.absolute_tolerance);
  const Value h = e_.get(c.next_step);
  const auto size_of = [&](const Element& element) { return abs(e_.get(e_.state, element)); };
  std::vector<Value> largest_in_block(e_.state.size());
  Value largest = 0.0;
  for (std::size_t block = 0; block < e_.state.size(); ++block) {
    const std::size_t size = std::max<std::size_t>(e_.model.states[block].size, 1);
    largest_in_block[block] = e_.code().reduce(ir::Op::Max, size, [&](const Value& i) {
      return size_of({block, i});
    });
    largest = max(largest_in_block[block], largest);
  }

  const Value findings = e_.reduce(ir::Op::Max, [&](const Element& element) {
    const Value x = e_.get(e_.state, element);
    const Value last = e_.get(last_, element);
    const Value rate = e_.get(e_.rate, element);
    const Value change = abs(rate) * h;
    // A state that runs out, as a tank does, cannot be followed to 0 more closely than t can tell.
    const Value runs_out =
        is_at_resolution() && copysign(1.0, x) * rate < 0.0 && abs(x) < kLastSteps * change;
    const Value lasting_peak = max(abs(x), e_.get(lasting_peak_, element));
    const Value peak = select(runs_out, lasting_peak, max(abs(x), e_.get(peak_, element)));
    const Value before = e_.get(history_, element);
    const Value is_zero = equal(x, 0.0);
    const Value has_crossed = equal(before, kCrossed) || (x < -kSignless && last > kSignless) ||
                              (x > kSignless && last < -kSignless) || runs_out;
    const Value rises = is_zero || (equal(before, kRisingFromZero) && abs(x) >= abs(last));
    e_.set(last_, element, select(is_zero, last, x));
    e_.set(peak_, element, peak);
    e_.set(lasting_peak_, element, lasting_peak);
    e_.set(history_, element, select(has_crossed, kCrossed, select(rises, kRisingFromZero, kOneSigned)));

    Value scale =
        select(is_at_resolution(), lasting_peak, select(has_crossed, peak, select(is_zero, change, 0.0)));
    if (is_field_[element.block] != 0) scale = max(largest_in_block[element.block], scale);
    const Value floor =
        fma(kShareOfPeak * relative, scale,
            fma(indicator(rises || is_at_resolution()) * kShareOfLargest, largest, kLeastFloor));
    const Value starts_from_rest = is_restart && is_zero && scale <= 0.0 && given <= 0.0;
    // Over an implicit step the bound on rounding is far too high, as stiff terms cancel exactly or damp it.
    // There it counts in full only for a state that it could account for.
    const Value noise = e_.get(noise_, element) * h;
    const Value blur = abs(rate * e_.get(e_.signals.time)) * kRounding;
    // Nor is it capped for a state that may be 0 but for rounding, as at the node of a wave.
    const Value is_residue = peak < kResidue * largest;
    const Value most = select(is_residue, kUnchecked, fma(abs(x), 0.1 * relative, 10.0 * blur));
    const Value rounding = max(select(e_.is_implicit(), min(kRosenbrockGain * noise, most), noise),
                               select(10.0 * noise > abs(x), noise, 0.0));
    // Just after it has left 0, a state is known no better than it moves within the rounding of t.
    const Value own = select(given > 0.0, given, floor) + select(rises && is_at_resolution(), blur, 0.0);
    // Noise that does not matter yet is left out, as a decay would sink below it before the next review.
    const Value is_noisy = noise > 0.01 * fma(abs(x), relative, own);
    e_.set(noise_, element, select(is_noisy, e_.get(noise_, element), 0.0));
    const Value counts = is_noisy || e_.is_implicit();
    e_.set(c.floor, element, select(starts_from_rest, kUnchecked, own + select(counts, rounding, 0.0)));
    return select(starts_from_rest, 2.0, indicator(is_noisy || (is_zero && change > 0.0)));
  });
  e_.set(rejections_,
         select(findings > 0.0 && findings < 2.0, kRejectionsBetweenMeasurements, e_.get(rejections_)));
  e_.set(start_, select(e_.get(start_) > 1.0, 2.0, indicator(findings > 1.0)));
  // Only the floor of a field, of noise or of a state at 0 can become too high.
  const bool has_field = std::ranges::count(is_field_, 1) > 0;
  const Value may_wait = Value::truth(!has_field) && !e_.is_implicit() && findings <= 0.0;
  const Value interval =
      select(may_wait, min(4.0 * e_.get(interval_), kMostStepsBetweenReviews), kStepsBetweenReviews);
  e_.set(interval_, select(is_restart || is_at_resolution(), 1.0, interval));
  e_.set(c.steps_to_review, e_.get(interval_));
}

void Tolerances::prepare(const Value& is_restart) {
  const Controls& c = e_.controls;
  e_.when(is_restart || is_at_resolution() || e_.get(c.steps_to_review) <= 0.0, [&] {
    // Rounding is measured when it may be what rejects the steps, and for as long as it matters.
    e_.when(e_.is_implicit() || is_at_resolution() || e_.get(rejections_) >= kRejectionsBetweenMeasurements,
            [&] {
              measure_noise();
              e_.set(rejections_, 0.0);
            });
    review(is_restart);
    // The rounding of t limits the relative accuracy of a state that has only just left 0, and shorter steps
    // make that worse. So once after each jump, a few lenient steps may escape from the resolution of t.
    const Value before = e_.get(lenient_steps_);
    const Value left = select(before > 1.0, before - 1.0, select(is_restart, 0.0, -abs(before)));
    const Value begins = equal(left, 0.0) && e_.get(c.next_step) < 0x1p-47 * abs(e_.get(e_.signals.time));
    const Value is_lenient = begins || left > 0.0;
    e_.set(lenient_steps_, select(begins, kLenientSteps, left));
    e_.set(c.relative_tolerance,
           max(e_.get(e_.signals.tolerance), select(is_lenient, kLenientTolerance, 0.0)));
    e_.set(c.steps_to_review, select(is_lenient, 1.0, e_.get(c.steps_to_review)));
  });
}

void Tolerances::note_step() const { e_.increase(e_.controls.steps_to_review, -1.0); }

void Tolerances::note_rejection() const {
  e_.increase(rejections_);
  const Value is_due = e_.get(rejections_) >= kRejectionsBetweenMeasurements;
  e_.set(e_.controls.steps_to_review, select(is_due, 0.0, e_.get(e_.controls.steps_to_review)));
}

Value Tolerances::crosses_first(const Element& element, const Value& end) const {
  const Value origin = e_.get(e_.controls.origin, element);
  return copysign(1.0, origin) * end < 0.0 && abs(origin) > e_.get(e_.controls.floor, element) &&
         e_.get(history_, element) < kCrossed;
}

Value Tolerances::needs_shorter_start(const Value& is_explicit) const {
  const ir::Local needs = e_.code().local(Value::truth(false));
  e_.when(e_.is_set(start_), [&] {
    const Value is_short = e_.get(start_) > 1.0;
    needs.set(e_.reduce(ir::Op::Max, [&](const Element& element) {
      const Value x = e_.get(e_.state, element);
      // An unstable step overshoots, so that the state is already on its way back.
      const Value is_unstable = is_explicit && copysign(1.0, x) * e_.get(e_.rate, element) < 0.0;
      return indicator(e_.get(e_.controls.floor, element) >= kUnchecked && abs(x) > kLeastFloor &&
                       (!is_short || is_unstable));
    }) > 0.0);
    e_.set(start_, select(needs.get(), 2.0, 0.0));
  });
  return needs.get();
}

Value tolerance_of(const Emitter& e, const Element& element, bool spares_start) {
  const Controls& c = e.controls;
  const Value size = max(abs(e.get(c.origin, element)), abs(e.get(e.state, element)));
  Value floor = e.get(c.floor, element);
  if (!spares_start) floor = select(floor < kUnchecked, floor, kLeastFloor);
  return fma(size, e.get(c.relative_tolerance), floor);
}

}  // namespace orrery::integrators
