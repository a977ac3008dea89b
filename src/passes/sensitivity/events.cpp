#include "passes/sensitivity/events.hpp"

#include <algorithm>

#include "passes/shadow.hpp"

namespace orrery::passes {
namespace {

using ir::Op;
using Kind = Switch::Kind;
using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

}  // namespace

EventShifts::EventShifts(Model& model, const Switching& switching, const Marks& relevant) : model_(model) {
  Equations links = continuous_part(model);
  std::erase_if(links, [](const Equation& equation) { return equation.is_correction; });
  const Marks states = Marks::of_states(model, false);
  Marks limited;
  for (const Equation& equation : links) {
    if (states.has(equation.variable())) limited.add(equation.variable());
  }
  limited = limited.forward(model, links);
  for (const Switch& s : switching.switches)
    Writer(model, links, Timing::Continuous).assign(s.mode, s.argument);
  Marks to_slides;
  for (const Slide& slide : switching.slides) to_slides.add(variable_of(slide.own.argument));
  to_slides = to_slides.backward(model, links);

  for (const Switch& s : switching.switches) {
    // At a limit's own corner, the assignment gives the tangent.
    const bool bends_rates =
        to_slides.has(variable_of(s.mode)) || (s.feeds_memory && !limited.has(variable_of(s.argument)));
    if (relevant.has(variable_of(s.mode)) && (s.kind != Kind::Corner || bends_rates))
      surfaces_.push_back({&s, bends_rates});
  }
}

Marks EventShifts::arguments() const {
  Marks marks;
  for (const Surface& surface : surfaces_) marks.add(variable_of(surface.own->argument));
  return marks;
}

Expr EventShifts::write_crossings(const Writer& out) {
  // The second side of a slide is evaluated in its iteration, of which one pass serves.
  Equations source = continuous_part(model_);
  for (Equation& equation : source) {
    if (equation.is_correction) equation.repeat_while.reset();
  }
  std::vector<int> wanted;
  wanted.reserve(surfaces_.size());
  for (const Surface& surface : surfaces_) wanted.push_back(variable_of(surface.own->argument));
  const Analyser analyser(model_, {});
  const std::vector<Expr> speeds = analyser.rates_of(analyser.repeatable(source), wanted, out);

  std::vector<Expr> jumps;
  Expr any = 0.0;
  for (std::size_t j = 0; j < surfaces_.size(); ++j) {
    Surface& surface = surfaces_[j];
    const Switch& s = *surface.own;
    const Expr has_left =
        s.lower < s.upper && (s.argument < s.lower || s.argument > s.upper) && s.slides <= 0.0;
    const Expr cells = out.stored(
        select(has_left && abs(speeds[j]) > 0.0, abs(s.cell_of(s.argument) - s.mode), 0.0), s.size);
    // A table jumps where it has an interval of no length.
    jumps.push_back(s.kind == Kind::Corner ? Expr::truth(false)
                                           : cells > (s.kind == Kind::Interval ? 1.0 : 0.0));
    any = out.stored(max(any, out.reduced(Op::Max, indicator(jumps[j]), s.size)), 0);
    surface.speed = speeds[j];
    surface.counts = Expr::truth(surface.bends_rates) && cells > 0.0;
  }
  for (std::size_t j = 0; j < surfaces_.size(); ++j)
    surfaces_[j].counts = jumps[j] || (surfaces_[j].counts && any <= 0.0);
  return any > 0.0;
}

Expr EventShifts::write_delay(const Direction& direction, const Expr& is_jump, const Writer& out) const {
  // The greatest delay of a surface that counts, and the negative of the least.
  std::array<Expr, 2> extremes = {-kInfinity, -kInfinity};
  for (const Surface& surface : surfaces_) {
    Expr delay = -direction.tangent_of(surface.own->argument) / surface.speed;
    for (Expr& extreme : extremes) {
      const Expr own = out.reduced(Op::Max, select(surface.counts, delay, -kInfinity), surface.own->size);
      extreme = out.stored(max(extreme, own), 0);
      delay = -delay;
    }
  }
  refuse_if(is_jump && extremes[0] + extremes[1] > 1e-6 * (abs(extremes[0]) + abs(extremes[1])), 0,
            "'" + direction.name + "' through two events that it would part",
            "the derivative may differ to either side; change a value a little, so that they do not coincide",
            out);
  return select(extremes[0] > -kInfinity, extremes[0], 0.0);
}

void EventShifts::move_states(const Direction& direction, const Expr& time, const Writer& out) const {
  for (model::State state : model_.states) {
    if (!direction.has_tangent(state.variable)) continue;
    state.variable = direction.tangents[state.variable];
    out.assign(state, fma(model_.whole(state.rate), time, elements_of(state, state.variable)));
  }
}

void EventShifts::write(std::span<const Direction> directions, Equations& list) {
  if (std::ranges::none_of(directions, &Direction::moves_events)) return;
  const Writer arrival(model_, list, Timing::Arrival);
  const Writer departure(model_, list, Timing::Departure);
  const Expr is_jump = write_crossings(arrival);
  model_.is_shifted = model_.add("shifted", Lifetime::Restarted);
  const Expr is_shifted = Expr::read(model_.is_shifted);
  is_sampled_ = arrival.variable(0, Lifetime::Run);
  for (const Direction& direction : directions) {
    if (!direction.moves_events) continue;
    const Expr delay = Expr::read(direction.tangents[model_.signals.time]);
    arrival.assign(delay, write_delay(direction, is_jump, arrival));
    arrival.assign(is_shifted, select(equal(delay, 0.0), is_shifted, 1.0));
    move_states(direction, delay, arrival);
    move_states(direction, -delay, departure);
    departure.assign(delay, 0.0);
  }
  arrival.assign(is_sampled_, is_shifted * Expr::read(model_.signals.sampled));
  departure.assign(is_shifted, 0.0);
  departure.assign(is_sampled_, 0.0);
}

Expr EventShifts::at_fixed_time(const Equation& result, Equations& list) const {
  if (model_.is_shifted < 0 || result.timing != Timing::Continuous) return result.value;
  const int before = add_like(model_, result.variable(), Lifetime::Run);
  Writer(model_, list, Timing::Arrival).assign(model_.whole(before), model_.whole(result.variable()));
  return select(is_sampled_ > 0.0, with_variable(result.target, before), result.value);
}

void EventShifts::refuse_coincidence(const Equation& equation, Equations& list) const {
  if (model_.is_shifted < 0) return;
  Marks ticks;
  for (const model::Clock& clock : model_.clocks) ticks.add(clock.due);
  Marks samples;
  samples.add(model_.signals.sampled);
  const bool is_clocked = ticks.is_read_by(equation.guard);
  if (!is_clocked && !samples.is_read_by(equation.guard)) return;
  refuse_if(is_clocked ? model::is_set(model_.is_shifted) : is_sampled_ > 0.0, 0,
            "an event that a parameter would move off the time of a sampled section",
            "the derivative may differ to either side; change a value a little, so that they do not coincide",
            Writer(model_, list, equation.timing).during(equation.guard));
  list.back().loop = equation.loop;
}

}  // namespace orrery::passes
