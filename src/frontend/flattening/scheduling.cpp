// Places the equations of a flattened call in the sections of its segment.

#include <algorithm>
#include <utility>

#include "blocks/coefficients.hpp"
#include "blocks/sorting.hpp"
#include "frontend/flattening/flattener.hpp"
#include "frontend/flattening/holds.hpp"

namespace orrery::frontend {

Operand Flattener::delayed(std::vector<Operand> operands, syntax::Location where) {
  for (Operand& operand : operands) operand = t_.stored(operand);
  keep(operands[0].value->access.variable);
  if (operands.size() == 2) {
    operands.push_back(t_.new_temporary({}, Lifetime::Rewound));
    t_.assign(operands[2], operands[0].value);
    memories_.insert(operands[2].value->access.variable);
    group_->has_memory = true;
  }
  // This is its value at the first run, and reads all that it needs at any other.
  Operand output = t_.new_temporary({}, Lifetime::Run);
  t_.assign(output, fma(operands[1].value, 0.0, operands[2].value));
  delays_[output.value->access.variable] = {operands, where};
  return output;
}

void Flattener::keep(int variable) {
  Lifetime& lifetime = t_.model_.variables[variable].lifetime;
  if (lifetime == Lifetime::Scratch) lifetime = Lifetime::Kept;
}

/// Among differential equations, Delays that only hold a value run at every evaluation, as `y = max(y, u)`
/// does.
void Flattener::free_holds(Group& group) {
  const auto holds = [&](const Equation& update) { return is_hold(update, group.equations, memories_); };
  if (group.timing != Timing::Continuous || group.elapsed || !std::ranges::all_of(group.updates, holds))
    return;
  if (t_.model_.states.empty() && !t_.expects_states_) {
    t_.has_clocked_hold_ = true;
  } else {
    group.delay.reset();
  }
}

void Flattener::emit(std::vector<Operand>& outputs) {
  Group& own = groups_.front();
  for (const Signal* integral : integrals_) {
    t_.model_.states.push_back({.variable = integral->variable,
                                .size = integral->shape.size(),
                                .rate = integral->rate,
                                .where = t_.model_.variables[integral->variable].where});
  }
  if (!integrals_.empty() && !t_.section_.guard.is_true()) t_.has_guarded_rate_ = true;
  if (own.delay) free_holds(own);
  if (own.delay) {
    if (own.timing == Timing::Continuous && !t_.continuous_delay_) t_.continuous_delay_ = own.delay;
    // The equations rest at an instant that is repeated, while their results are still read.
    std::vector<Equation>* const collector = std::exchange(t_.collector_, &own.equations);
    const Expr guard = std::exchange(t_.section_.guard, Expr::truth(true));
    for (Operand& output : outputs) {
      if (output.value.number()) continue;
      if (!is_plain(output)) output = t_.stored(output);
      if (!t_.model_.variables[output.value->access.variable].is_named()) keep(output.value->access.variable);
    }
    t_.section_.guard = guard;
    t_.collector_ = collector;
    if (groups_.size() > 1) {
      for (const Equation& equation : own.equations) keep(equation.variable());
    }
  }
  const std::size_t first = t_.model_.equations.size();
  emit(own);
  if (!integrals_.empty()) t_.integrating_calls_.emplace_back(first, t_.model_.equations.size());
  if (groups_.size() > 1) emit_sections();
}

void Flattener::emit(Group& group) {
  const Translator::Section section = t_.section_;
  Expr guard = section.guard;
  Expr is_first = Expr::truth(false);
  if (group.elapsed) t_.assign(*group.elapsed, t_.time_since_last_run());
  if (group.has_memory) {
    const Translator::Pace& pace = t_.pace();
    is_first = pace.is_first;
    if (group.delay) guard = pace.advances;
  }
  const std::vector<blocks::Constraints> constraints = constraints_of(group);
  group.equations = blocks::sorted(group.equations, memories_, is_first, t_.model_, t_.loops_, constraints);
  if (!group.delay) recur_in_place(group.equations, group.updates);
  if (group.delay && group.elapsed && is_simulated_) {
    const auto is_parameter = [&](int index) {
      const Variable& variable = t_.model_.variables[index];
      return variable.is_named() && variable.size == 0 && index != t_.model_.signals.time &&
             !t_.assigned_.contains(&t_.workspace_[variable.slot]);
    };
    blocks::remember_coefficients(
        group.equations, {(*group.elapsed)->access.variable, t_.pace().is_uneven, is_parameter}, t_.model_);
  }
  // Neighbours with the same guard share its test. That of a first run implies the section's.
  std::map<const ir::Node*, std::pair<Expr, Expr>> guards = {{&is_first.node(), {is_first, is_first}}};
  const auto append = [&](std::vector<Equation>& equations) {
    for (Equation& equation : equations) {
      const Expr own = equation.guard;
      if (const auto delay = delays_.find(equation.variable()); delay != delays_.end() && !own.is(is_first)) {
        if (!equation.is_watched)
          throw syntax::Error(delay->second.where, "the delay or the initial value depends on the result",
                              "pass it through an Integral");
        equation.value = t_.add_delay(delay->second.operands, delay->second.where).value;
      }
      equation.guard =
          own.is_true() ? guard : guards.try_emplace(&own.node(), own, guard && own).first->second.second;
      if (group.delay && equation.timing == Timing::Continuous) equation.timing = Timing::Once;
      t_.append(equation);
    }
  };
  append(group.equations);
  append(group.updates);
}

void Flattener::emit_sections() {
  // A clock is set before the run, so its period must be given in the script's variables.
  std::map<int, Expr> formulas;
  ir::Rewriter inlined([&](const Expr& expr) {
    const auto formula =
        expr->kind == ir::Node::Kind::Read ? formulas.find(expr->access.variable) : formulas.end();
    return formula != formulas.end() ? formula->second : expr;
  });
  for (const Equation& equation : groups_.front().equations) {
    if (t_.model_.variables[equation.variable()].size == 0 && equation.is_scalar() && equation.is_watched &&
        !memories_.contains(equation.variable())) {
      formulas[equation.variable()] = inlined(equation.value);
    }
  }

  const Translator::Section outer = t_.section_;
  const syntax::Location where = t_.where_;
  for (auto group = groups_.begin() + 1; group != groups_.end(); ++group) {
    t_.where_ = group->statement->where;
    if (const auto* at = std::get_if<syntax::At>(&group->statement->node)) {
      model::Timetable& timetable = group->timetable;
      for (Expr* part : {&timetable.time, &timetable.is_chosen}) *part = inlined(*part);
      for (Equation& equation : timetable.preparations) equation.rewrite(inlined);
      t_.add_listed(std::move(timetable), at->times[0].where, [&] { emit(*group); });
      continue;
    }
    const auto& [first, second] = group->trigger;
    const auto* when = std::get_if<syntax::When>(&group->statement->node);
    Translator::Section section =
        when != nullptr ? t_.open_when(first) : t_.open_every(inlined(first), inlined(second), t_.where_);
    if (when != nullptr && when->wait) {
      std::function<Expr()> priority;
      if (group->priority) priority = [&] { return *group->priority; };
      std::vector<Expr> no_values;
      section = t_.open_turn(section, second, when->wait->must_last, priority, no_values);
    }
    t_.section_ = section;
    emit(*group);
    t_.section_ = outer;
  }
  t_.where_ = where;
}

}  // namespace orrery::frontend
