#include "passes/hybrid/sliding.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "passes/hybrid/blending.hpp"

namespace orrery::passes {
namespace {

using ir::Op;
using Lifetime = Variable::Lifetime;
using Phase = model::EventIteration::Phase;
using Timing = Equation::Timing;

constexpr double kMostPasses = 200;
/// The iteration ends when no duty moves by more than this.
constexpr double kConverged = 1e-13;
/// A duty must be this far within [0, 1] for a slide to begin, and outside for it to end.
constexpr double kEdge = 1e-10;
/// Trials start off centre, so that they do not balance on a surface that repels. A duty that stays there has
/// no effect on its surface.
constexpr double kFirstDuty = 0.5 + 1e-3 * std::numbers::inv_pi;
/// The change of duty with which a drift is measured: far above rounding, and still linear.
constexpr double kImpulse = 1e-4;
/// A stage beyond the end of a slide may take a duty this far outside [0, 1].
constexpr double kReach = 1e3;
/// The share of its jump by which a switch must change to have turned round.
constexpr double kTurn = 0.25;

Expr is_in(const model::EventIteration& iteration, Phase phase) {
  return equal(Expr::read(iteration.phase), static_cast<double>(phase));
}

}  // namespace

Sliding::Sliding(Model& model, std::span<Switch> switches, const Analyser& analyser)
    : model_(model), switches_(switches), analyser_(analyser) {
  const auto may_slide = [](const Switch& s) {
    return s.kind != Switch::Kind::Corner && s.follows_states && s.feeds_rates && !s.feeds_memory;
  };
  if (std::ranges::none_of(switches, may_slide)) return;
  Equations links = continuous_part(model);
  const Writer out(model, links, Timing::Continuous);
  Marks jumps;
  for (const Switch& s : switches) {
    out.assign(s.mode, s.argument);
    if (may_slide(s)) jumps.add(variable_of(s.mode));
  }
  Equations integrations = links;
  for (const model::State& state : model.states)
    Writer(model, integrations, Timing::Continuous).assign(state, model.whole(state.rate));
  jumps = jumps.forward(model, integrations);
  Marks driven;
  for (const model::State& state : model.states) {
    if (jumps.has(state.rate)) driven.add(state.variable);
  }
  driven = driven.forward(model, links);

  for (Switch& s : switches) {
    if (!may_slide(s) || !driven.has(variable_of(s.argument))) continue;
    Surface& surface = surfaces_.emplace_back(Surface{&s});
    for (Expr* part : {&s.other, &s.slides, &surface.start, &surface.last_flip, &surface.last_mode,
                       &surface.lag, &surface.softness})
      *part = out.variable(s.size, Lifetime::Restarted);
    for (Expr* part : {&surface.duty, &surface.before}) *part = out.variable(s.size, Lifetime::Run);
    two_sided_.add(variable_of(s.mode));
    to_surfaces_.add(variable_of(s.argument));
  }
  to_surfaces_ = to_surfaces_.backward(model, links);
  has_maximum_ = std::ranges::any_of(links, [&](const Equation& equation) {
    return equation.reduction == Op::Max && to_surfaces_.has(equation.variable());
  });
  two_sided_ = two_sided_.forward(model, links);
}

const Sliding::Surface* Sliding::surface_of(const Switch& s) const {
  const auto found = std::ranges::lower_bound(
      surfaces_, &s, {}, [](const Surface& surface) -> const Switch* { return surface.own; });
  return found != surfaces_.end() && found->own == &s ? &*found : nullptr;
}

/// Returns the whole continuous part as it is during a slide. `body` gets what must be evaluated again.
Equations Sliding::blend(const Equations& continuous, const Expr& is_still,
                         const model::EventIteration& iteration, Equations& body) {
  std::unordered_map<int, const Switch*> by_argument;
  for (const Switch& s : switches_) by_argument[variable_of(s.argument)] = &s;
  Marks is_written = Marks::of_states(model_, false);
  Marks is_repeated = two_sided_;
  for (const Equation& equation : continuous) {
    if (is_written.has(equation.variable())) is_repeated.add(equation.variable());
    is_written.add(equation.variable());
  }
  Marks conditions;
  for (const auto* list : {&model_.conditions, &model_.terminators}) {
    for (const int condition : *list) conditions.add(condition);
  }

  const Writer out(model_, body, Timing::Continuous);
  for (const auto& [state, entry] : analyser_.entries()) out.assign(model_.whole(state), model_.whole(entry));
  Equations blended = body;
  const Expr is_tried = is_in(iteration, Phase::Trial) || is_in(iteration, Phase::Projecting);
  Blender blender(model_, body, Expr::read(iteration.is_tangled), !is_tried);
  for (const Equation& equation : continuous) {
    const int target = equation.variable();
    if (conditions.has(target)) continue;
    const auto owner = by_argument.find(target);
    const std::size_t first_new = body.size();
    std::optional<TwoSided> argument;
    if (!two_sided_.has(target)) {
      (is_repeated.has(target) ? body : blended).push_back(equation);
    } else if (owner == by_argument.end()) {
      blender.add(equation, target);
    } else {
      argument = blender.add(equation, add_like(model_, target));
      const Expr middle = out.stored(0.5 * (argument->first + argument->second), owner->second->size);
      mean_arguments_[target] = variable_of(middle);
    }
    blended.insert(blended.end(), body.begin() + static_cast<std::ptrdiff_t>(first_new), body.end());
    if (owner == by_argument.end() || !two_sided_.has(variable_of(owner->second->mode))) continue;

    const Switch& s = *owner->second;
    const Surface* surface = surface_of(s);
    TwoSided mode = surface != nullptr
                        ? TwoSided::between(s.mode, select(s.slides > 0.0, s.other, s.mode), surface->duty)
                        : TwoSided();
    if (argument) {
      const Writer latches(model_, body, Timing::Latched);
      Switch twin(s.kind, argument->second, s.search, latches);
      twin.band = latches.variable(s.size, Lifetime::Restarted);
      twin.noise = kRounding * abs(argument->second - argument->first);
      twin.zero = s.zero;
      twin.may_rest = true;
      twin.is_on_trial = s.is_on_trial;
      twin.latch(is_still, latches);
      twin.confine(latches);
      latches.assign(twin.upper, select(equal(argument->first, argument->second), twin.lower, twin.upper));
      const Expr jumps = abs(argument->second - argument->first) > 0.5 * s.band;
      followers_.try_emplace(target, Follower{&s, twin, jumps});
      Expr second = select(twin.lower < twin.upper, twin.mode, s.mode);
      Expr duty = argument->duty;
      if (surface != nullptr) {
        second = select(s.slides > 0.0, s.other, second);
        duty = select(s.slides > 0.0 && !(jumps && s.is_on_trial), surface->duty, duty);
      }
      mode = TwoSided::between(s.mode, second, duty);
    }
    blender.define_mode(variable_of(s.mode), mode);
  }
  return blended;
}

/// Appends the body with the step of each duty. Returns the bounds on how the duties move each variable.
Tangents Sliding::write_residuals(const Equations& blended, Equations body, const Expr& impulse,
                                  const Writer& out) {
  std::vector<int> arguments;
  for (const Surface& surface : surfaces_) {
    const int argument = variable_of(surface.own->argument);
    arguments.push_back(mean_arguments_.contains(argument) ? mean_arguments_[argument] : argument);
  }
  Equations derived;
  const Writer derivation(model_, derived, Timing::Continuous);
  std::vector<Expr> speeds = analyser_.rates_of(blended, arguments, derivation);
  for (std::size_t j = 0; j < speeds.size(); ++j)
    speeds[j] = derivation.stored(speeds[j], surfaces_[j].own->size);
  body.insert(body.end(), derived.begin(), derived.end());

  Tangents seeds(model_.variables.size(), kConstant);
  for (const Surface& surface : surfaces_)
    seeds[variable_of(surface.duty)] = variable_of(surface.own->slides);
  Tangents bounds = append_differentiated(body, std::move(seeds), Propagation::Bound, out);
  for (std::size_t j = 0; j < speeds.size(); ++j) {
    Surface& surface = surfaces_[j];
    const Switch& s = *surface.own;
    surface.speed = speeds[j];
    surface.gain = companion_of(model_, bounds, variable_of(speeds[j]));
    surface.offset = model_.whole(arguments[j]) - s.surface_below(max(s.mode, s.other));
    const Expr urgency = select(surface.softness > 0.0, 1.0 / surface.lag, impulse);
    // The duty of a side grows while the motion heads for it.
    const Expr pull = copysign(1.0, s.other - s.mode) * fma(urgency, surface.offset, surface.speed);
    const Expr resistance = without_tangent(surface.gain + surface.softness);
    surface.step = out.stored(select(s.slides > 0.0 && resistance > 0.0,
                                     fma(surface.softness, 0.5 - surface.duty, pull) / resistance, 0.0),
                              s.size);
  }
  return bounds;
}

/// One pass of Jacobi's iteration, scaled by the row sums of magnitudes and relaxed by Barzilai and Borwein's
/// step. Surfaces that coincide get equal duties in every pass, however they are written. A trial is
/// projected onto [0, 1], and so solves the complementarity problem. Returns whether to go on.
Expr Sliding::write_update(const Expr& is_trial, const Expr& passes, const Writer& before,
                           const Writer& out) {
  const Expr reach = select(is_trial, 0.0, kReach);
  Expr largest = 0.0;
  Expr along = 0.0;
  Expr squares = 0.0;
  Expr last_squares = 0.0;
  std::vector<Expr> previous;
  for (const Surface& surface : surfaces_) {
    const std::size_t size = surface.own->size;
    out.assign(surface.step, clamp(surface.step, -reach - surface.duty, 1.0 + reach - surface.duty));
    const Expr last = previous.emplace_back(before.stored(0.0, size));
    const Expr change = last - surface.step;
    largest = out.stored(max(out.reduced(Op::Max, abs(surface.step), size), largest), 0);
    along = out.stored(along + out.reduced(Op::Add, last * change, size), 0);
    squares = out.stored(squares + out.reduced(Op::Add, change * change, size), 0);
    last_squares = out.stored(last_squares + out.reduced(Op::Add, last * last, size), 0);
  }
  const Expr goes_on =
      out.stored(indicator((largest > kConverged || passes <= 1.0) && passes < kMostPasses), 0);
  // A stage may lie past the point where a surface ceases to attract. The motion must go on smoothly there.
  const Expr length = copysign(clamp(abs(relaxation_ * along / squares), 0.1, 1e3), relaxation_ * along);
  const Expr repels = !is_trial && along * along > 0.99 * squares * last_squares;
  const Expr secant = select(along > 0.0 || repels, length, abs(relaxation_));
  out.assign(relaxation_, without_tangent(select(passes > 1.0 && goes_on > 0.0, secant, relaxation_)));
  for (std::size_t j = 0; j < surfaces_.size(); ++j) {
    const Surface& surface = surfaces_[j];
    const Expr next = fma(relaxation_ * goes_on, surface.step, surface.duty);
    out.assign(surface.duty, clamp(next, -reach, 1.0 + reach));
    out.assign(previous[j], surface.step);
  }
  return goes_on > 0.0;
}

void Sliding::write_motion(const Equations& continuous, const Expr& is_still,
                           const model::EventIteration& iteration, Equations& list) {
  const Writer latches(model_, list, Timing::Latched);
  Expr any = 0.0;
  for (const Surface& surface : surfaces_)
    any = latches.stored(max(any, latches.reduced(Op::Max, surface.own->slides, surface.own->size)), 0);
  latches.assign(Expr::read(model_.signals.sliding), any);

  Equations body;
  const Equations blended = blend(continuous, is_still, iteration, body);
  Marks is_latched;
  for (const Equation& equation : body) {
    if (equation.timing == Timing::Latched) is_latched.add(equation.variable());
  }

  const std::size_t first = list.size();
  const Writer out = Writer(model_, list, Timing::Continuous).during(model::is_set(model_.signals.sliding));
  start_relaxation_ = out.variable(0, Lifetime::Restarted);
  relaxation_ = out.stored(start_relaxation_, 0);
  const Expr passes = out.stored(0.0, 0);
  for (const Surface& surface : surfaces_) out.assign(surface.duty, surface.start);

  Equations loop;
  const Writer inside(model_, loop, Timing::Continuous);
  inside.assign(passes, passes + 1.0);
  const Expr impulse = select(is_in(iteration, Phase::Projecting), Expr::read(iteration.drift), 0.0);
  const Tangents bounds = write_residuals(blended, std::move(body), impulse, inside);
  const Expr goes_on = write_update(is_in(iteration, Phase::Trial), passes, out, inside);
  for (Equation& equation : loop) equation.repeat_while = goes_on;
  out.append(loop);

  // What is left of forces that cancel is rounding, which would make a stuck mass creep.
  for (std::size_t i = 0; i < model_.states.size(); ++i) {
    if (!two_sided_.has(model_.states[i].rate)) continue;
    const Expr rate = model_.whole(model_.states[i].rate);
    const Expr pull = pulls_[variable_of(rate)] = companion_of(model_, bounds, variable_of(rate));
    out.assign(rate, select(abs(rate) < 0x1p-48 * pull, 0.0, rate));
    rates_.emplace_back(i, out.variable(model_.states[i].size, Lifetime::Run));
  }
  for (Equation& equation : std::span(list).subspan(first)) {
    equation.is_correction = true;
    if (is_latched.has(equation.variable())) equation.timing = Timing::Latched;
  }
}

void Sliding::write_latches(const model::EventIteration& iteration, const Writer& out) {
  const Expr drift = Expr::read(iteration.drift);
  const Writer steady = out.during(!is_in(iteration, Phase::Projecting));
  steady.assign(drift, 0.0);
  const Writer sliding = steady.during(model::is_set(model_.signals.sliding));
  sliding.assign(start_relaxation_, abs(relaxation_));
  for (const auto& [state, rate] : rates_) sliding.assign(rate, model_.whole(model_.states[state].rate));

  // A twin's argument is only evaluated during a slide.
  for (const auto& [argument, follower] : followers_)
    out.during(!model::is_set(model_.signals.sliding)).assign(follower.twin.upper, follower.twin.lower);

  Expr farthest = 0.0;
  for (const Surface& surface : surfaces_) {
    const Switch& s = *surface.own;
    sliding.assign(surface.start, surface.duty);
    // A jump too weak to undo the drift within a small part of a step is about to let go.
    const Expr drift_time = abs(surface.offset) / surface.gain;
    const Expr has_drifted = s.slides > 0.0 && surface.softness <= 0.0 && surface.gain > 0.0 &&
                             abs(surface.offset) > s.noise + 1e-200 &&
                             drift_time < 0.01 * Expr::read(model_.signals.stride);
    const Expr time_to_return = select(has_drifted, drift_time, 0.0);
    farthest = sliding.stored(max(sliding.reduced(Op::Max, time_to_return, s.size), farthest), 0);

    const Expr lower = out.variable(s.size, Lifetime::Run);
    const Expr upper = out.variable(s.size, Lifetime::Run);
    out.assign(lower, select(s.slides > 0.0, -kEdge, 0.0));
    out.assign(upper, select(s.slides > 0.0, 1 + kEdge, 0.0));
    model_.zero_crossings.push_back({variable_of(surface.duty), variable_of(lower), variable_of(upper)});
  }
  sliding.assign(drift, select(farthest > 0.0, kImpulse / farthest, 0.0));
}

void Sliding::propose(const Switch& s, const std::array<Expr, 2>& probes, const Writer& out) {
  const Expr first = out.stored(s.cell_of(probes[0]), s.size);
  const Expr second = out.stored(s.cell_of(probes[1]), s.size);
  const Expr before = out.stored(s.mode, s.size);
  if (const auto found = followers_.find(variable_of(s.argument)); found != followers_.end()) {
    Follower& follower = found->second;
    follower.before = before;
    follower.probes = probes;
    out.assign(s.mode, select(s.slides > 0.0, s.mode, first));
    out.assign(follower.twin.mode, second);
    for (const Expr& is_fresh : {s.is_fresh, follower.twin.is_fresh}) out.assign(is_fresh, 1.0);
  }
  const Surface* surface = surface_of(s);
  if (surface == nullptr) return;
  const Expr is_near = abs(second - first) > 0.0;
  // A boundary layer from early in the run may since have become too fast for t to resolve.
  const Expr is_resolved = surface->lag > 0x1p-44 * abs(Expr::read(model_.signals.time));
  out.assign(surface->softness, select(is_resolved, surface->softness * s.slides, 0.0));
  out.assign(surface->before, select(s.slides > 0.0, NAN, before));
  out.assign(s.other, select(is_near, second, s.other));
  out.assign(s.mode, select(is_near, first, s.mode));
  out.assign(s.slides, select(is_near, 1.0, s.slides));
  out.assign(surface->start, kFirstDuty);
  if (surface == surfaces_.data()) out.assign(start_relaxation_, 1.0);
}

/// Returns whether a switch is trapped: it has turned round twice on end, sooner than its argument could
/// cross the band. That is chatter below the tolerance, which a damped boundary layer then stands for.
Expr Sliding::write_trap(const Surface& surface, const Expr& fails, const Expr& side,
                         const Writer& out) const {
  const Switch& s = *surface.own;
  const Expr time = Expr::read(model_.signals.time);
  const Expr gap = time - surface.last_flip;
  const Expr mode = out.stored(select(fails, side, fma(surface.duty, s.other - s.mode, s.mode)), s.size);
  const Expr has_turned = abs(mode - surface.last_mode) > kTurn * abs(s.other - s.mode);
  const Expr has_flipped = out.stored(indicator(s.slides > 0.0 && gap > 0.0 && has_turned), s.size) > 0.0;
  const Expr transit = s.band / (abs(surface.speed) + surface.gain);
  const Expr is_within = gap < 0.25 * transit && transit < kInfinity;
  const Expr is_trapped = out.stored(indicator(has_flipped && is_within && surface.lag > 0.0), s.size) > 0.0;
  // The time to cross the band from rest, at the acceleration that the turn has shown.
  out.assign(surface.lag, select(has_flipped, select(is_within, sqrt(gap * transit), 0.0), surface.lag));
  out.assign(surface.softness,
             select(is_trapped, s.band / surface.lag, select(fails, 0.0, surface.softness)));
  out.assign(surface.start, select(is_trapped, 0.5, surface.start));
  out.assign(surface.last_flip, select(has_flipped, time, surface.last_flip));
  out.assign(surface.last_mode, select(has_flipped, mode, surface.last_mode));
  return is_trapped;
}

void Sliding::write_kinks(const Expr& is_tangled, const Writer& out) const {
  // Elements of arrays of one size are taken to go together.
  std::map<std::size_t, Expr> counts;
  Expr total = 0.0;
  for (const Surface& surface : surfaces_) {
    const Switch& s = *surface.own;
    // One without a direct hold takes no part, unless that is because its argument is flat on this side.
    const Expr takes_part = select(surface.gain > 0.0 || equal(s.argument, 0.0), s.slides, 0.0);
    counts[s.size] = out.stored(counts[s.size] + takes_part, s.size);
    total = out.stored(total + out.reduced(Op::Add, takes_part, s.size), 0);
  }
  if (has_maximum_) out.assign(is_tangled, select(total > 1.0, 1.0, is_tangled));
  for (const Switch& s : switches_) {
    // A state that rests at its limit is held there, and does not chatter.
    if (s.kind != Switch::Kind::Corner || s.feeds_memory || !to_surfaces_.has(variable_of(s.mode))) continue;
    const Expr count = s.size > 0 && counts.contains(s.size) ? counts[s.size] : total;
    out.assign(is_tangled,
               max(out.reduced(Op::Max, indicator(s.band > 0.0 && count > 1.0), s.size), is_tangled));
  }
}

Expr Sliding::write_verdict(const Writer& out) const {
  const Writer tried = out.during(model::is_set(model_.signals.sliding));
  Expr any = out.stored(0.0, 0);
  Expr has_dropped = out.stored(0.0, 0);
  for (const Surface& surface : surfaces_) {
    const Switch& s = *surface.own;
    const Expr holds = surface.duty > kEdge && surface.duty < 1 - kEdge &&
                       abs(surface.duty - kFirstDuty) > kEdge && abs(surface.step) < 1e-6;
    const auto follower = followers_.find(variable_of(s.argument));
    const Expr jumps = follower != followers_.end() ? follower->second.jumps : Expr::truth(false);
    tried.assign(s.slides, select(jumps, 0.0, s.slides));
    const Expr fails = tried.stored(indicator(s.slides > 0.0 && !holds), s.size) > 0.0;
    const Expr chosen = select(surface.duty >= 1 - kEdge, s.other,
                               select(surface.duty <= kEdge, s.mode, s.cell_of(s.argument)));
    const Expr side = select(equal(surface.before, surface.before), surface.before, chosen);
    const Expr leaves = !write_trap(surface, fails, side, tried) && fails;
    tried.assign(has_dropped, max(has_dropped, tried.reduced(Op::Max, indicator(leaves), s.size)));
    tried.assign(s.mode, select(leaves, side, s.mode));
    tried.assign(s.is_fresh, select(leaves, 1.0, s.is_fresh));
    tried.assign(s.slides, select(leaves, 0.0, s.slides));
    tried.assign(any, max(any, tried.reduced(Op::Max, s.slides, s.size)));
  }
  // Each side of a follower keeps the cell of its probe. If there is no slide to follow, it goes back.
  for (const auto& [argument, follower] : followers_) {
    const Switch& s = *follower.own;
    const Expr jumps =
        out.stored(indicator(model::is_set(model_.signals.sliding) && follower.jumps), s.size) > 0.0;
    const Surface* surface = surface_of(s);
    const Expr is_decided =
        surface != nullptr ? s.slides > 0.0 || !equal(surface->before, surface->before) : Expr::truth(false);
    out.assign(s.mode, select(jumps || is_decided, s.mode, follower.before));
    out.assign(follower.twin.band,
               select(jumps, 4.0 * abs(follower.probes[1] - follower.twin.argument), s.band) * any);
    out.assign(s.band, select(jumps, 4.0 * abs(follower.probes[0] - s.argument), s.band));
  }
  // Another surface that a slide runs along must not be crossed by its drift.
  for (const Switch& s : switches_) {
    if (!s.band.number() && !s.release) out.assign(s.band, s.band * any);
  }
  return has_dropped > 0.0 && any > 0.0;
}

/// With the impulse k, the rates solve dg/dt = -k g. So their change over k is the move that takes g to 0.
void Sliding::write_projection(const Expr& drift, const Writer& out) const {
  for (const auto& [number, rate] : rates_) {
    const model::State& state = model_.states[number];
    const Expr old = elements_of(state, state.variable);
    const Expr moved = old + (model_.whole(state.rate) - rate) / drift;
    // A move that cancels the state but for its own error has landed on 0, as the speed of a stuck mass does.
    out.assign(state, select(abs(moved) < 1e-8 * abs(old), 0.0, moved));
  }
}

void Sliding::describe(Switching& switching) const {
  for (const auto& [argument, follower] : followers_) switching.switches.push_back(follower.twin);
  for (const Surface& surface : surfaces_)
    switching.slides.push_back(
        {*surface.own, surface.duty, surface.step, surface.softness > 0.0 && surface.gain <= 0.0});
  switching.pulls = pulls_;
}

}  // namespace orrery::passes
