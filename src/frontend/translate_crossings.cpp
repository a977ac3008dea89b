// `when a = b`. Values that move are hardly ever exactly equal, so it holds at the instant where they cross.

#include <algorithm>
#include <cmath>
#include <utility>

#include "frontend/translator.hpp"

namespace orrery::frontend {
namespace {

using ir::Op;

bool is_one_of(const Expr& expr, std::initializer_list<Op> ops) {
  return expr->kind == ir::Node::Kind::Apply && std::ranges::count(ops, expr->op) > 0;
}

}  // namespace

Expr Translator::with_crossings(const Expr& condition, std::vector<Crossing>& crossings) {
  if (!is_one_of(condition, {Op::And, Op::Or, Op::Equal, Op::Less})) return condition;
  const ir::Operands& in = condition->operands;
  if (condition->op == Op::Equal) {
    const Expr gap = in[0] - in[1];
    return inliner_.moves(inliner_.inlined(gap), model_) ? crosses_zero(gap, crossings.emplace_back())
                                                         : condition;
  }
  if (condition->op == Op::Less) {
    // It may be the name of a condition.
    if (in[0].number() != 0 || in[1]->kind != ir::Node::Kind::Read) return condition;
    const Expr named = truth_of(inliner_.inlined(in[1]));
    const Expr crossing =
        is_one_of(named, {Op::And, Op::Or, Op::Equal}) ? with_crossings(named, crossings) : named;
    return crossing.is(named) ? condition : crossing;
  }
  const Expr first = with_crossings(in[0], crossings);
  const Expr second = with_crossings(in[1], crossings);
  return first.is(in[0]) && second.is(in[1]) ? condition : Expr::apply(condition->op, {first, second});
}

/// A jump across 0, as at a pole, or when `mod` wraps round or a section assigns a state, is no crossing,
/// unless it lands on 0. The located instant is a little past the root. Until the gap has left a band of that
/// size, it has no side, so a ball that bounces does not cross again on its way back.
Expr Translator::crosses_zero(const Expr& difference, Crossing& crossing) {
  const auto remembered = [&] {
    const int variable = hidden("crossing", Lifetime::Restarted);
    model_.variables[variable].per_lane = options_.replicated;
    return Expr::read(variable);
  };
  const auto watch = [&](const Expr& condition) {
    const int flag = hidden("condition", Lifetime::Run);
    assign(Expr::read(flag), indicator(condition));
    model_.conditions.push_back(flag);
  };
  const Expr has_run = remembered();
  const Expr last_time = remembered();
  const Expr side = remembered();
  const Expr band = remembered();
  const Expr widest = remembered();  // Since it last left the band
  const Expr direction = remembered();
  crossing = {direction * difference > 0.0, remembered()};
  const Expr time = Expr::read(model_.signals.time);

  // The gap with its switches as they were, which is its value before any jump at this instant.
  std::vector<std::pair<Expr, Expr>> switches;
  const Expr formula = inliner_.inlined(difference);
  std::map<const ir::Node*, Expr> frozen;
  Expr divisor_has_turned = Expr::truth(false);
  visit(formula, [&](const Expr& part) {
    ir::Node node = part.node();
    node.operands = {};
    for (const Expr& operand : part->operands) node.operands.push_back(frozen.at(&operand.node()));
    Expr before(std::move(node));
    if (is_one_of(part, {Op::Floor, Op::Less, Op::LessEqual}) && inliner_.moves(part, model_)) {
      const Expr memory = remembered();
      switches.emplace_back(memory, part->op == Op::Floor ? part : indicator(part));
      before = part->op == Op::Floor ? memory : memory > 0.0;
      if (part->op == Op::Floor) watch(part > 0.0);
    }
    if (is_one_of(part, {Op::Divide, Op::Tan}) &&
        inliner_.moves(part->operands[part->op == Op::Divide ? 1 : 0], model_)) {
      const Expr divisor = part->op == Op::Tan ? cos(part->operands[0]) : part->operands[1];
      const Expr last = switches.emplace_back(remembered(), divisor).first;
      divisor_has_turned = divisor_has_turned || last * divisor <= 0.0;
      watch(divisor > 0.0);
    }
    frozen.insert_or_assign(&part.node(), before);
  });

  section_.timing = Timing::Latched;
  const Expr gap = stored(difference);
  const Expr jump = switches.empty() ? 0.0 : select(has_run > 0.0, formula - frozen.at(&formula.node()), 0.0);
  const Expr before = gap - jump;
  const Expr is_pole = stored(indicator(divisor_has_turned && abs(gap) > widest)) > 0.0;
  const Expr has_crossed = time > last_time && !is_pole && abs(side) > 0.0 && side * before <= 0.0;
  // A located jump is a little late too, so it lands on 0 only to within a small share of its height.
  const Expr has_landed = abs(gap) <= 0x1p-20 * abs(jump);
  const Expr meets = Expr::read(hidden("crossing", Lifetime::Run));
  // It holds for the whole instant, in which a slide may still put the gap on 0.
  const Expr has_met = meets > 0.0 && equal(time, last_time) && abs(gap) <= band;
  assign(meets, indicator(has_crossed || has_landed || has_met));
  assign(crossing.has_returned, select(direction * gap < 0.0, 1.0, crossing.has_returned));
  assign(direction, select(has_crossed, -side, direction));
  const Expr sets_out = equal(side, 0.0) && abs(gap) > band;
  assign(widest,
         select(is_pole || !(abs(gap) < HUGE_VAL), widest, max(select(sets_out, 0.0, widest), abs(gap))));
  // A motion that goes on along the root strays from it by rounding, and a slide is put back by its drift.
  const Expr drift = 16.0 * Expr::read(model_.signals.tolerance) * (abs(difference->operands[0]) + widest);
  const Expr stray = select(model::is_set(model_.signals.sliding), drift, 0x1p-44 * widest);
  const Expr overshoot = max(select(has_landed, abs(gap), min(abs(gap), abs(before))), stray);
  assign(band, select(has_crossed || has_landed, 2.0 * overshoot, select(abs(gap) > band, 0.0, band)));
  assign(side, indicator(gap > band) - indicator(gap < -band));
  for (const auto& [memory, value] : switches) assign(memory, value);
  assign(last_time, time);
  assign(has_run, 1.0);

  section_.timing = Timing::Continuous;
  watch(difference > band);
  watch(difference < -band);
  return meets > 0.0;
}

}  // namespace orrery::frontend
