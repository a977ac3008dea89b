#include "passes/switches/latches.hpp"

#include <algorithm>
#include <limits>

#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;
using Timing = Equation::Timing;

constexpr double kFar = std::numeric_limits<double>::infinity();
/// What rounding builds up to in a state over some thousands of steps, relative to its size.
constexpr double kRounding = 0x1p-44;

bool are_same(const Expr& a, const Expr& b) {
  return a.is(b) || (a.number() && a.number() == b.number()) ||
         (a->kind == Node::Kind::Read && same_element(a.node(), b.node()));
}

}  // namespace

bool Latches::slides(const Expr& x) const {
  return d_.has_role(d_.roles.to_rates) && !d_.has_role(d_.roles.is_state) &&
         reads_any(x, d_.roles.from_states);
}

bool Latches::resets(const Expr& x) const {
  return d_.has_role(d_.roles.to_assignments) && reads_any(x, d_.roles.from_assigned);
}

Latches::Bounds Latches::add_zero_crossing(const Expr& value) {
  Bounds bounds{d_.computed(value), d_.variable(value), d_.variable(value)};
  d_.model.zero_crossings.push_back(
      {bounds.value->access.variable, bounds.lower->access.variable, bounds.upper->access.variable});
  return bounds;
}

Expr Latches::stair_of(const Expr& x) {
  if (resets(x)) return resetting_floor(x);
  return slides(x) ? sliding_floor(x) : held_floor(x);
}

Expr Latches::held_floor(const Expr& x) {
  const Bounds bounds = add_zero_crossing(-x);
  Expr stair = d_.variable(x);
  d_.assign(stair, floor(-bounds.value));
  confine(bounds, x, stair, stair + 1.0);
  return stair;
}

/// Ends the step where x leaves [from, to). An end that x is within rounding of moves out by that much, or
/// rounding alone would cross it again and again.
void Latches::confine(const Bounds& bounds, const Expr& x, const Expr& from, const Expr& to) {
  const Expr noise = kRounding * d_.magnitude(x);
  d_.assign(bounds.upper, select(-bounds.value - from < noise, noise, 0.0) - from);
  d_.assign(bounds.lower, select(to + bounds.value < noise, -noise, 0.0) - to);
}

/// floor(x) as n - 1 + (x >= n), where n is the integer that x crossed last. That comparison can slide.
Expr Latches::sliding_floor(const Expr& x) {
  const Bounds bounds = add_zero_crossing(-x);
  const Expr stair = d_.variable(x);
  const Expr now = -bounds.value;
  d_.assign(stair, select(now < stair - 1.0, floor(now) + 1.0, select(now < stair + 1.0, stair, floor(now))));
  d_.assign(bounds.upper, 1.0 - stair);
  d_.assign(bounds.lower, -1.0 - stair);
  const Expr chosen = select(is_positive(stair - x, true), stair, stair - 1.0);
  return blends_.mean_of(chosen, chosen);
}

/// A state that has been put right on its own switch would cross it again at once, and for ever. So the
/// switch is not held in the step that follows.
Expr Latches::is_held_unless(const Expr& is_on_switch) {
  d_.model.resets_states = true;
  const Expr flag = d_.variable(is_on_switch);
  d_.assign(flag, indicator(is_on_switch));
  return flag <= 0.0;
}

Expr Latches::resetting_floor(const Expr& x) {
  const Bounds bounds = add_zero_crossing(-x);
  const Expr now = -bounds.value;
  const Expr stair = d_.variable(x);
  d_.assign(stair, floor(now));
  // Just below 0, `mod` would round up to its divisor. So the step ends a little further on.
  const Expr noise = kRounding * max(d_.magnitude(x), 1.0);
  const Expr is_held = is_held_unless(min(now - stair, stair + 1.0 - now) <= 0.5 * noise);
  d_.assign(bounds.lower, select(is_held, -1.0 - stair - noise, -now - 0.5));
  d_.assign(bounds.upper, select(is_held, noise - stair, 0.5 - now));
  return select(is_held, stair, floor(now));
}

Expr Latches::resetting_side(const Bounds& bounds, const Expr& size) {
  const Expr is_above = bounds.value > 0.0;
  const Expr is_held = is_held_unless(abs(bounds.value) <= kRounding * size);
  d_.assign(bounds.lower, select(is_held && is_above, 0.0, -kFar));
  d_.assign(bounds.upper, select(is_held && !is_above, 0.0, kFar));
  return (is_held && bounds.lower > -kFar) || (!is_held && is_above);
}

Expr Latches::held_interval(const Expr& search) {
  const Expr& x = search->operands[0];
  const auto abscissa = [&](const Expr& j) { return Expr::read(search->access, j); };
  const Bounds bounds = add_zero_crossing(-x);
  const Expr reach = slides(x) ? 8.0 * chatter_width(bounds, x) : 0.0;
  Expr interval = d_.variable(search);
  d_.assign(interval, search);
  confine(bounds, x, select(interval > 0.0, abscissa(interval), -kFar),
          select(interval < static_cast<double>(search->detail - 2), abscissa(interval + 1.0), kFar));
  if (!slides(x)) return interval;

  // At a jump that chatters, the empty interval between the equal abscissas is held. Its own switch slides.
  const Expr jump = d_.variable(search);
  d_.assign(jump, Expr::search(search->access, search->detail, x + reach));
  d_.assign(jump, select(abscissa(jump) < abscissa(jump + 1.0), max(jump - 1.0, 0.0), jump));
  const Expr place = abscissa(jump);
  const Expr is_there = equal(place, abscissa(jump + 1.0)) && abs(x - place) < reach;
  d_.assign(interval, select(is_there, jump, interval));
  d_.assign(bounds.upper, select(is_there, 2.0 * reach - place, bounds.upper));
  d_.assign(bounds.lower, select(is_there, -2.0 * reach - place, bounds.lower));
  return interval;
}

Expr Latches::plain_side(const Bounds& bounds, bool negated) {
  d_.assign(bounds.lower, select(bounds.value > 0.0, 0.0, -kFar));
  d_.assign(bounds.upper, select(bounds.value > 0.0, kFar, 0.0));
  return negated ? bounds.lower <= -kFar : bounds.lower > -kFar;
}

/// A motion along the switch changes sides by rounding. So a value that has crossed and come back without
/// leaving its rounding error stays on that side until it does leave it, in either direction.
Expr Latches::steady_side(const Bounds& bounds, const Expr& size, bool negated) {
  const Expr& value = bounds.value;
  const auto remembered = [&] { return d_.variable(value, Variable::Lifetime::Restarted); };
  const Expr side = remembered();
  const Expr flips = remembered();
  const Expr noise = remembered();
  d_.assign(noise, max(kRounding * size, select(flips > 0.0, noise, 0.0)));
  const Expr is_lost = -noise < value && value <= noise;
  const Expr sign = indicator(value > 0.0);
  d_.assign(flips, select(is_lost, flips + abs(sign - side), 0.0));
  d_.assign(side, select(flips > 2.0, side, sign));
  d_.assign(flips, min(flips, 2.0));
  d_.assign(bounds.lower, select(flips > 1.0, -noise, select(side > 0.0, 0.0, -kFar)));
  d_.assign(bounds.upper, select(flips > 1.0, noise, select(side > 0.0, kFar, 0.0)));
  return negated ? side <= 0.0 : side > 0.0;
}

/// False if `x` only compares one term with 0, so that its sign is exact.
bool Latches::may_cancel(const Expr& x) const {
  const Expr size = d_.magnitude(x);
  return size->kind != Node::Kind::Apply || size->op != Op::Abs;
}

/// |x| with the sign of x held, unless x chatters within the absolute tolerance, where the corner does no
/// harm.
Expr Latches::held_abs(const Expr& x) {
  const Bounds bounds = add_zero_crossing(x);
  const Expr size = max(d_.magnitude(x), Expr::read(d_.model.signals.tolerance) / kRounding);
  const Expr is_above = steady_side(bounds, size, false);
  const Expr is_settled = bounds.lower > -kFar && bounds.upper < kFar;
  return select((is_settled && x > 0.0) || (!is_settled && is_above), x, -x);
}

/// `sgn` is made of two comparisons that face opposite ways. If one of them slides, so does the other.
Expr Latches::is_less(const Expr& a, const Expr& b) {
  // `abs(u - v) < 1e-9` asks for equality, and what rests at 0 must not lie on the ramp.
  const double margin = b.number().value_or(0);
  if (margin > 0 && margin < 1e-6 && d_.roles.may_rest(a)) return is_positive(a - b, true);
  if (resets(b - a) || !slides(b - a) || !may_centre(b - a)) return is_positive(b - a, false);
  const Bounds bounds = add_zero_crossing(b - a);
  const Expr width = chatter_width(bounds, b - a);
  const auto opposite = std::ranges::find_if(comparisons_, [&](const Comparison& earlier) {
    return are_same(earlier.left, b) && are_same(earlier.right, a);
  });
  if (opposite == comparisons_.end())
    return comparisons_.emplace_back(Comparison{a, b, width, ramp(bounds, width, false, true)}).result;
  d_.assign(width, max(width, opposite->width));
  d_.assign(opposite->width, width);
  Expr result = ramp(bounds, width, false, true);
  blends_.oppose(result, opposite->result);
  return result;
}

Expr Latches::is_positive(const Expr& x, bool negated) {
  const Bounds bounds = add_zero_crossing(x);
  if (resets(x))
    return negated ? !resetting_side(bounds, d_.magnitude(x)) : resetting_side(bounds, d_.magnitude(x));
  if (!slides(x)) {
    // A state that a `when` puts back on its condition is not there by rounding.
    const bool is_plain = !may_cancel(x) || reads_any(x, d_.roles.from_jumping);
    return is_plain ? plain_side(bounds, negated) : steady_side(bounds, d_.magnitude(x), negated);
  }
  return ramp(bounds, chatter_width(bounds, x), negated, may_centre(x));
}

/// Centred ramps on one surface agree, whichever way they face. But a value that may rest at 0 must find the
/// switch's own value there, and so must a relay with memory, which turns the motion back at 0.
bool Latches::may_centre(const Expr& x) const {
  return !d_.roles.may_rest(x) && !d_.has_role(d_.roles.to_memories);
}

/// The switch x > 0, with a boundary layer while `width` is positive. Across that, its duty cycle rises
/// linearly from 0 to 1: over [-width/2, width/2] if it is centred, and otherwise over [0, width].
Expr Latches::ramp(const Bounds& bounds, const Expr& width, bool negated, bool is_centred) {
  const double below = is_centred ? 0.5 : 0;
  const Expr& value = bounds.value;
  // A ramp is entered and left a little past its ends, so that rounding cannot take the value straight
  // back.
  const Expr overrun = 1e-4 * width;
  const Expr foot = -below * width;
  const Expr top = (1 - below) * width;
  const Expr exit = is_centred ? foot - overrun : 0.0;

  d_.assign(bounds.lower, select(value > top, top - overrun, select(value > foot, exit, -kFar)));
  d_.assign(bounds.upper, select(value > top, kFar, select(value > foot, top + overrun, foot + overrun)));
  Expr result = negated ? bounds.lower <= -kFar : bounds.lower > -kFar;

  const Expr is_on_ramp = bounds.lower > -kFar && bounds.upper < kFar;
  Equation any =
      model::equation(d_.variable(0.0), indicator(is_on_ramp),
                      d_.model.variables[value->access.variable].size, Timing::Latched, d_.owner->guard);
  any.reduction = Op::Max;
  d_.add(any);
  const Expr sliding = Expr::read(d_.model.signals.sliding);
  d_.assign(sliding, max(sliding, any.target));
  // What is on the ramp moves with the states, so a further switch on it needs a zero crossing too.
  for (std::vector<char>* marks : {&d_.roles.moving, &d_.roles.from_states, &d_.roles.from_ramps})
    (*marks)[value->access.variable] = 1;
  const Expr share = value / width + below;
  blends_.add_ramp(result, is_on_ramp, negated ? 1.0 - share : share);
  return result;
}

/// A switch that flips straight back is sliding. It becomes a ramp about as narrow as the tolerance, on
/// which the implicit rule finds Filippov's motion. The ramp widens if rounding is coarser than that.
Expr Latches::chatter_width(const Bounds& bounds, const Expr& x) {
  Expr width = d_.variable(bounds.value);
  const Expr last_flip = d_.variable(bounds.value);
  const Expr time = Expr::read(d_.model.signals.time);
  const Expr age = (time - last_flip) / Expr::read(d_.model.signals.span);
  const Expr is_live = bounds.lower < bounds.upper;
  const Expr stays = bounds.lower < bounds.value && bounds.value <= bounds.upper;
  // A ramp that is left right at 0 has no margin for rounding there, and so must be wider.
  const double finest = may_centre(x) ? 1e-10 : 3e-8;
  const Expr narrowest = max(Expr::read(d_.model.signals.tolerance) * clamp(d_.scales.gain(x), 1e-100, 1.0),
                             finest * d_.magnitude(x));
  const Expr widened = max(narrowest, select(age < 1e-13, 1.5, 1.0) * width);
  // A ramp that came and went in each cycle of an oscillation would act as hysteresis, and keep that going.
  const Expr is_quick = age < select(width > 0.0, 1e-3, 1e-5);
  d_.assign(width, select(stays, width, select(is_live && is_quick, widened, 0.0)));
  d_.assign(last_flip, select(stays, last_flip, select(is_live, time, -kFar)));
  return width;
}

}  // namespace orrery::passes
