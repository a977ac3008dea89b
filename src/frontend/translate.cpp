// The course of a translation, and the statements that decide when the others run.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/constraint_order.hpp"
#include "frontend/missing.hpp"
#include "frontend/submodels.hpp"
#include "frontend/translator.hpp"

namespace orrery::frontend {

using syntax::Error;

Translation translate(std::span<const syntax::Statement> statements, syntax::Location where,
                      Workspace& workspace, const TranslationOptions& options) {
  Translator first(workspace, where, options);
  try {
    return first.translate(statements);
  } catch (const Error&) {
    if (!first.has_misplaced_hold()) throw;
  }
  Translator second(workspace, where, options);
  second.expect_states();
  return second.translate(statements);
}

Translation translate(const syntax::Expr& expression, Workspace& workspace, model::Symbol& result) {
  return Translator(workspace, expression.where, {}).translate(expression, result);
}

Translator::Translator(Workspace& workspace, syntax::Location where, TranslationOptions options)
    : workspace_(workspace), options_(std::move(options)), where_(where) {
  model_.where = where;
  model::Signals& signals = model_.signals;
  signals.time = variable_of(workspace[model::kTime]);
  signals.step = variable_of(workspace[model::kStep]);
  for (int* signal : {&signals.stride, &signals.interval, &signals.start, &signals.span, &signals.tolerance,
                      &signals.stream, &signals.replica, &signals.first, &signals.stop, &signals.fault,
                      &signals.pending, &signals.fired, &signals.sliding, &signals.fresh, &signals.full}) {
    *signal = hidden("signal", Lifetime::Run);
  }
  for (int* flag : {&signals.stepped, &signals.sampled}) *flag = hidden("flag", Lifetime::Scratch);
  model_.is_replicated = options_.replicated;
}

Translation Translator::translate(std::span<const syntax::Statement> statements) {
  const std::vector<syntax::Statement> expanded =
      with_constraints_first(expand_submodels(statements, workspace_), workspace_);
  note_targets(expanded);
  note_taps(expanded);
  section_.follows_subscripts = options_.runs_once;
  int last_line = where_.line;
  bool follows_guard = false;
  // States may be read before their equations.
  for (const syntax::Statement& statement : expanded) {
    where_ = statement.where;
    last_line = std::max(last_line, where_.line);
    const auto* assignment = std::get_if<syntax::Assignment>(&statement.node);
    if (assignment != nullptr && assignment->effect == syntax::Assignment::Effect::Derivative) {
      has_guarded_rate_ = follows_guard;
      declare_state(*assignment);
    }
    const auto* body = body_of(statement);
    if (body != nullptr && !std::holds_alternative<syntax::Loop>(statement.node)) declare_held(*body);
    has_term_ = has_term_ || std::holds_alternative<syntax::Term>(statement.node);
    follows_guard = follows_guard || std::holds_alternative<syntax::Guard>(statement.node);
  }
  translate_all(expanded);
  add_histories();
  if (!delay_inputs_.empty()) add_delay_inputs();
  return {finish(), std::move(outputs_), last_line, std::move(tables_)};
}

Translation Translator::translate(const syntax::Expr& expression, model::Symbol& result) {
  section_ = {.timing = Timing::Discrete, .is_sampled = true};
  Operand values = operand(expression);
  if (workspace_.has_missing) values.value = as_observation(values.value);
  if (values.rank > 0) {
    result.kind = model::Symbol::Kind::Array;
    result.shape.assign(values.extents.begin(), values.extents.begin() + values.rank);
    result.storage = Workspace::allocate(static_cast<double>(values.size()), expression.where);
  }
  assign(values.rank > 0 ? view(result) : Operand{Expr::read(variable_of(result))}, values.value);
  return {.model = finish(), .tables = std::move(tables_)};
}

void Translator::mark_sorted_tables() {
  std::map<int, bool> verdicts;
  for (const Equation& equation : model_.equations) {
    equation.for_each_read([&](const ir::Node& node) {
      const Variable& table = model_.variables[node.access.variable];
      if (node.kind != ir::Node::Kind::Search || !table.is_named()) return;
      const model::Symbol& symbol = workspace_[table.slot];
      bool& verdict = verdicts.try_emplace(node.access.variable, true).first->second;
      verdict = verdict && !symbol.replicated &&
                std::ranges::is_sorted(symbol.storage->span().subspan(node.access.offset, node.detail));
    });
  }
  for (const auto& [table, verdict] : verdicts) model_.variables[table].is_sorted = verdict;
}

Model Translator::finish() {
  check_blocks();
  if (model_.waiting_sections > 0 && model_.states.empty()) {
    throw Error(model_.where, "a `when` with a delay or a priority needs a segment with d/dt",
                "add `d/dt elapsed = 1`, or count the passes with a difference equation");
  }
  finish_constraints();
  // A derivative that is never skipped need not be remembered from one run to the next.
  if (!has_guarded_rate_) {
    for (const model::State& state : model_.states) model_.variables[state.rate].lifetime = Lifetime::Run;
  }
  for (const std::vector<Equation>& phase : discrete_)
    model_.equations.insert(model_.equations.end(), phase.begin(), phase.end());
  mark_sorted_tables();
  return std::move(model_);
}

void Translator::translate_all(std::span<const syntax::Statement> statements) {
  for (const syntax::Statement& statement : statements) {
    // The Jacobian is derived from the model, so a written one is not needed.
    const auto* guard = std::get_if<syntax::Guard>(&statement.node);
    if (guard != nullptr && guard->kind == syntax::Guard::Kind::Jacobian) return;
    where_ = statement.where;
    std::visit([this](const auto& node) { this->add(node); }, statement.node);
  }
}

void Translator::translate_body(std::span<const syntax::Statement> body, Section section) {
  const Section outer = std::exchange(section_, std::move(section));
  translate_all(body);
  section_ = outer;
}

void Translator::add(const syntax::Invalid& invalid) { throw Error(invalid.error); }

void Translator::add(const syntax::Guard& guard) {
  using Kind = syntax::Guard::Kind;
  // Each statement tests all the guards above it.
  constexpr int kMostGuards = 300;
  if (++guards_ > kMostGuards)
    throw syntax::Error(where_, fmt::format("a segment has at most {} guards", kMostGuards),
                        "choose between values with comp");
  // The rest of the segment runs if `value`, evaluated here, is true.
  const auto narrow = [&](const Expr& value) {
    const Expr flag = Expr::read(hidden("guard", Lifetime::Run));
    assign(flag, indicator(value));
    section_.guard = section_.guard && flag > 0.0;
  };
  if (guard.kind == Kind::If) return narrow(truth_of(scalar(guard.argument.value_or(syntax::Expr()))));

  section_.timing = Timing::Discrete;
  section_.guard = section_.guard &&
                   model::is_set(guard.kind == Kind::Step ? model_.signals.stepped : model_.signals.sampled);
  section_.is_sampled = section_.is_sampled || guard.kind != Kind::Step;
  model_.counts_steps = model_.counts_steps || guard.kind == Kind::Step;
  if (guard.kind != Kind::Step)
    model_.sample_counts.push_back(guard.argument ? scalar(*guard.argument) : 1.0);
  if (guard.kind != Kind::Step && !section_.period) section_.period = Expr::read(model_.signals.interval);
  if (!guard.argument) return;
  const Expr period = setting(*guard.argument, "the count of SAMPLE", 1, 1e15, true);
  section_.period = section_.period.value_or(1.0) * period;
  const Expr count = Expr::read(hidden("samples", Lifetime::Restarted));
  assign(count, select(count + 1.0 < period, count + 1.0, 0.0));
  narrow(equal(count, 0.0));
}

void Translator::add(const syntax::Term& term) {
  const model::Signals& signals = model_.signals;
  Expr fires = Expr::truth(true);
  if (term.condition) {
    const Expr condition = Expr::read(hidden("condition", Lifetime::Run));
    assign(condition, indicator(truth_of(scalar(*term.condition))));
    if (section_.timing == Timing::Continuous) model_.terminators.push_back(condition->access.variable);
    fires = condition > 0.0;
  }
  once_if(Expr::truth(true), [&] {
    if (section_.phase == Section::Phase::Rest) {
      // One that is true when a run continues must not end that run at once.
      const Expr armed = Expr::read(hidden("armed", Lifetime::Run));
      assign(armed, select(!fires || model::is_set(signals.sampled), 1.0, armed));
      fires = fires && (options_.term_at_samples ? model::is_set(signals.sampled) : armed > 0.0);
    }
    for (const int flag : {signals.stop, signals.stepped, signals.sampled}) {
      assign(Expr::read(flag), select(fires, 1.0, Expr::read(flag)));
    }
  });
}

}  // namespace orrery::frontend
