// `when` and `every`.

#include <algorithm>
#include <utility>

#include "frontend/left_limit.hpp"
#include "frontend/translator.hpp"

namespace orrery::frontend {
namespace {

using syntax::Error;

/// How far a condition holds, where that has a meaning.
Expr excess_of(const Expr& condition) {
  if (condition->kind != ir::Node::Kind::Apply) return 0.0;
  const ir::Operands& sides = condition->operands;
  if (condition->op == ir::Op::And) return min(excess_of(sides[0]), excess_of(sides[1]));
  return condition->op == ir::Op::Less || condition->op == ir::Op::LessEqual ? sides[1] - sides[0] : 0.0;
}

/// The size of what it compares.
Expr terms_of(const Expr& condition) {
  Expr size = 0.0;
  for (const Expr& part : condition->operands)
    size = size + (part->type == ir::Type::Bool ? terms_of(part) : abs(part));
  return size;
}

}  // namespace

/// What a `when`, `every` or `at` section assigns is held between its runs, from 0, so it may be read before
/// the section.
void Translator::declare_held(std::span<const syntax::Statement> body) {
  for (const syntax::Statement& statement : body) {
    const auto* assignment = std::get_if<syntax::Assignment>(&statement.node);
    if (assignment == nullptr || assignment->form != syntax::Assignment::Form::Scalar) continue;
    if (assignment->target.kind == syntax::Expr::Kind::Name) scalar_target(assignment->target);
  }
}

void Translator::add(const syntax::When& when) {
  if (section_.timing != Timing::Continuous)
    throw Error(where_, "`when` belongs in the continuous part", "move it before step, OUT and SAMPLE");
  const bool outer = std::exchange(section_.follows_subscripts, true);
  const Expr condition = scalar(when.condition);
  section_.follows_subscripts = outer;
  when.wait ? add_waiting(when, open_when(condition)) : translate_body(when.body, open_when(condition));
}

Translator::Section Translator::open_when(const Expr& value) {
  const model::Signals& signals = model_.signals;
  const Expr condition = Expr::read(hidden("condition", Lifetime::Run));
  const Expr armed = Expr::read(hidden("armed", Lifetime::Restarted));
  inliner_.catch_up(model_);
  std::vector<Crossing> crossings;
  const Expr holds = with_crossings(truth_of(value), crossings);
  assign(condition, indicator(holds));
  model_.conditions.push_back(condition->access.variable);
  arm_at_start(truth_of(value), armed);

  const Section outer = section_;
  section_.timing = Timing::Latched;
  assign(armed, select(condition > 0.0, armed, 1.0));
  const Expr fires = condition > 0.0 && armed > 0.0;
  assign(Expr::read(signals.pending), select(fires, 1.0, Expr::read(signals.pending)));

  section_ = {.timing = Timing::Discrete, .guard = outer.guard, .phase = Section::Phase::When};
  section_.guard = section_.guard && stored(indicator(fires)) > 0.0;
  assign(armed, 0.0);
  assign(Expr::read(signals.fired), Expr::read(signals.fired) + 1.0);
  if (crossings.size() == 1) {
    assign(crossings[0].has_returned, 0.0);
    detect_pile_up(crossings[0].is_past, crossings[0].has_returned, outer);
  } else {
    detect_pile_up(holds, armed, outer);
  }
  section_.period = Expr::read(signals.time) - Expr::read(signals.start);
  section_.follows_subscripts = true;
  return std::exchange(section_, outer);
}

/// A condition that holds at a fresh start has just turned true if it was false an instant earlier, with the
/// states as they are.
void Translator::arm_at_start(const Expr& condition, const Expr& armed) {
  const model::Signals& signals = model_.signals;
  const Expr now = inliner_.inlined(condition);
  const std::optional<Expr> before = left_limit(now, signals);
  if (!before) return;
  once_if(model::is_set(signals.first) && model::is_set(signals.fresh),
          [&] { assign(armed, select(now && !*before, 1.0, armed)); });
}

/// Gaps between firings that keep shrinking end at a finite time. Either they are seen to vanish, or rounding
/// loses one of them first, and a ball that bounced each time now sinks through the floor.
void Translator::detect_pile_up(const Expr& condition, const Expr& armed, const Section& continuous) {
  const auto remembered = [&] { return Expr::read(hidden("firing", Lifetime::Restarted)); };
  const Expr last_time = remembered();
  const Expr last_gap = remembered();
  const Expr longest_gap = remembered();
  const Expr shrinking = remembered();
  const Expr vanished = remembered();
  const Expr stayed_true = remembered();
  const Expr deepest = remembered();  // While it bounces ever faster: how far the condition may be exceeded
  const Expr time = Expr::read(model_.signals.time);
  const auto fail_when = [&](const Expr& has_piled_up) {
    fail_if(has_piled_up, "events pile up",
            "this `when` fires ever faster; stop the motion, or `term`, once it is small enough");
    model_.faults.back().time = last_time->access.variable;
  };

  const Section firing = std::exchange(section_, continuous);
  const Expr depth = Expr::read(hidden("firing", Lifetime::Run));
  once_if(Expr::truth(true), [&] {
    assign(depth, excess_of(condition));
    assign(stayed_true, select(armed > 0.0 && equal(stayed_true, 0.0), time - last_time, stayed_true));
  });
  fail_when(deepest > 0.0 && equal(armed, 0.0) && depth > deepest);
  section_ = firing;

  const Expr gap =
      stored(abs(time - select(equal(last_time, 0.0), Expr::read(model_.signals.start), last_time)));
  assign(vanished,
         select(gap <= max(1e-9 * longest_gap, 0x1p-44 * (abs(time) + Expr::read(model_.signals.stride))),
                vanished + 1.0, 0.0));
  // Rounding makes the last gaps irregular.
  const Expr is_tiny = gap <= 1e-4 * longest_gap;
  assign(shrinking, select(gap <= last_gap || is_tiny, shrinking + 1.0, 0.0));
  assign(longest_gap, select(shrinking > 0.0, longest_gap, gap));
  // Noise makes any pattern of gaps by chance, but not within a sliver of its step.
  const Expr is_no_accident = !keeps_noise() || gap < 1e-3 * Expr::read(model_.signals.stride);
  const Expr bounces_ever_faster = is_no_accident && shrinking > 1.0 && stayed_true <= 0.1 * gap &&
                                   gap * gap <= 1e-3 * longest_gap * last_gap;
  assign(deepest, select(bounces_ever_faster || (deepest > 0.0 && is_tiny),
                         1e3 * (abs(depth) + 1e-13 * terms_of(condition)), 0.0));
  assign(stayed_true, 0.0);
  assign(last_gap, gap);
  assign(last_time, time);
  // A motion that runs along the condition fires by rounding now and then, so a few tiny gaps prove nothing.
  fail_when(vanished >= 100.0);
}

void Translator::add(const syntax::Every& every) {
  if (section_.timing != Timing::Continuous)
    throw Error(where_, "`every` belongs in the continuous part", "move it before step, OUT and SAMPLE");
  const Expr period = scalar(every.period);
  translate_body(every.body, open_every(period, every.from ? scalar(*every.from) : 0.0, every.period.where));
}

Translator::Section Translator::open_every(const Expr& period, const Expr& from, syntax::Location where) {
  const int due = hidden("due", Lifetime::Scratch);
  model_.clocks.push_back({period, from, due, where});
  return {.timing = Timing::Discrete,
          .guard = section_.guard && model::is_set(due),
          .phase = Section::Phase::Every,
          .is_sampled = true,
          .period = period,
          .follows_subscripts = true};
}

}  // namespace orrery::frontend
