// Statements that write or read time histories: output lists, store, get and the delays.

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "frontend/builtins.hpp"
#include "frontend/flattening/flattener.hpp"
#include "frontend/translator.hpp"
#include "model/formulas.hpp"
#include "passes/slices.hpp"
#include "syntax/program.hpp"

namespace orrery::frontend {
namespace {

/// Whether it can be recorded without changing the run.
bool is_plain(const syntax::Expr& item) {
  using enum syntax::Expr::Kind;
  if (item.kind == Element)
    return std::ranges::all_of(item.operands, [](const auto& subscript) { return subscript.kind == Number; });
  if (item.kind == Call && !is_elementwise(item) && item.name != "sensitivity") return false;
  return std::ranges::all_of(item.operands, is_plain);
}

model::Output::Use use_of(syntax::Output::Kind kind) {
  using enum syntax::Output::Kind;
  using enum model::Output::Use;
  if (kind == Dispt) return TimePlot;
  return kind == Dispxy || kind == DispxyPairs ? PhasePlot : Listed;
}

Expr at(const Operand& vector, const Expr& position) {
  const ir::Access& all = vector.value->access;
  return Expr::read({.variable = all.variable, .offset = all.offset, .lookup_stride = 1}, position);
}

}  // namespace

void Translator::add(const syntax::Output& output) {
  if (output.kind == syntax::Output::Kind::Recover) return add_recovery(output);
  if (section_.phase != Section::Phase::Rest) {
    throw syntax::Error(where_,
                        "an output list acts at the sampling points, so it cannot be in `when` or `every`",
                        "move it out of the section; to log each event, `store` its values in arrays");
  }
  add_list(output, [&](std::size_t i) { return scalar(output.items[i]); });
}

void Translator::add_list(const syntax::Output& output,
                          const std::function<Expr(std::size_t)>& value_of_item) {
  // No guard governs an output list, and it shows the values at the end of the pass.
  const Section outer = std::exchange(
      section_,
      {.timing = Timing::Discrete, .guard = model::is_set(model_.signals.sampled), .is_sampled = true});
  model::Output list{.use = use_of(output.kind)};
  for (const syntax::Expr& item : output.items) {
    const Expr value = value_of_item(list.items.size());
    list.labels.push_back({to_string(item), list.items.size()});
    list.items.push_back(value->kind == ir::Node::Kind::Read ? value : stored(value));
  }
  list.statement = static_cast<int>(outputs_.size());
  outputs_.push_back(output);
  model_.outputs.push_back(std::move(list));
  section_ = outer;
}

void Translator::add_histories() {
  section_ = {};
  const bool wants_all = options_.all_histories_if_no_list && model_.outputs.empty();
  model::Output list;
  for (const model::Symbol* symbol : computed_) {
    // The tap of an array has a variable for each element.
    const std::string signal = symbol->name.substr(0, symbol->name.find('['));
    if (!wants_all && std::ranges::count(options_.histories, signal) == 0) continue;
    list.labels.push_back({symbol->name, list.items.size()});
    list.items.push_back(Expr::read(variables_.at(symbol)));
  }
  if (wants_all) list.unlisted = list.items.size();
  for (const std::string& name : options_.histories) {
    if (name == "t" || std::ranges::count(list.labels, name, &model::Output::Label::text) > 0) continue;
    if (const std::optional<Expr> value = plain_value(name)) {
      list.labels.push_back({name, list.items.size()});
      list.items.push_back(*value);
    }
  }
  if (!list.items.empty()) model_.outputs.push_back(std::move(list));
}

/// A scalar such as `gain`, an element such as `x[3]`, or a formula or sensitivity of those, if `text` is
/// one.
std::optional<Expr> Translator::plain_value(const std::string& text) {
  const syntax::Source source{"", text};
  try {
    const syntax::Expr item = syntax::parse_expression(source);
    if (is_plain(item)) return scalar(item);
  } catch (const syntax::Error&) {  // NOLINT(bugprone-empty-catch): another segment may have it
  }
  return std::nullopt;
}

void Translator::add_recovery(const syntax::Output& output) {
  const std::size_t columns = output.items.size();
  const model::Recovery recovery{
      hidden("recovered", Lifetime::Run, columns * std::max<std::size_t>(1, options_.samples)),
      hidden("recovered", Lifetime::Run), columns, where_};
  model_.recoveries.push_back(recovery);
  const Expr row = Expr::read(hidden("position", Lifetime::Run));
  once_if(model::is_set(model_.signals.sampled) && row < Expr::read(recovery.rows), [&] {
    ir::Access cell{.variable = recovery.table, .lookup_stride = static_cast<std::int64_t>(columns)};
    for (const syntax::Expr& item : output.items) {
      assign(scalar_target(item), Expr::read(cell, row));
      ++cell.offset;
    }
    assign(row, row + 1.0);
  });
}

void Translator::add(const syntax::Show& show) {
  if (!show.array) return;
  const int reached = hidden("shown", Lifetime::Run);
  const model::Symbol& array = array_named(*show.array);
  model_.shows.push_back({array.slot, show.columns ? scalar(*show.columns) : 0.0, reached, array.replicated});
  once_if(Expr::truth(true), [&] { assign(Expr::read(reached), 1.0); });
}

void Translator::add(const syntax::Store& store) {
  const Operand array = vector_named(store.array);
  const Expr position = Expr::read(hidden("position", Lifetime::Restarted));
  const Section outer = section_;
  Expr value = scalar(store.value);
  if (has_term_ && !model_.states.empty() && section_.timing == Timing::Continuous) {
    // A `term` further on may yet make this instant a sampling point.
    once_if(Expr::truth(true), [&] { value = stored(value); });
    section_.timing = Timing::Discrete;
  }
  const Expr due =
      section_.phase == Section::Phase::Rest ? model::is_set(model_.signals.sampled) : Expr::truth(true);
  once_if(due && position < static_cast<double>(array.size()), [&] {
    is_logging_ = true;
    assign(at(array, position), value);
    is_logging_ = false;
    assign(position, position + 1.0);
  });
  section_ = outer;
}

void Translator::add(const syntax::Get& get) {
  const Operand array = vector_named(get.array);
  const Expr target = scalar_target(get.target);
  const Expr position = Expr::read(hidden("position", Lifetime::Restarted));
  const Expr due =
      section_.phase == Section::Phase::Rest ? model::is_set(model_.signals.sampled) : Expr::truth(true);
  once_if(due && position < static_cast<double>(array.size()), [&] {
    assign(target, at(array, position));
    assign(position, position + 1.0);
  });
}

void Translator::add(const syntax::Delay& delay) {
  const model::Signals& signals = model_.signals;
  if (section_.phase != Section::Phase::Rest) {
    throw syntax::Error(where_,
                        "this delay counts sampling points or steps, so it cannot be in `when` or `every`",
                        "use delayed(x, time) for a time, or Delay(x, start) for one turn");
  }
  const Operand ring = vector_named(delay.ring);
  const auto size = static_cast<double>(ring.size());
  const Expr target = scalar_target(delay.target);
  const Expr position = Expr::read(hidden("position", Lifetime::Restarted));
  model_.counts_steps = model_.counts_steps || delay.each_step;
  model_.rings.push_back({ring.value->access, ring.size(), position->access.variable});
  once_if(delay.each_step ? model::is_set(signals.stepped) && model::is_set(signals.fresh)
                          : model::is_set(signals.sampled),
          [&] {
            const Expr input = stored(scalar(delay.input));
            const Expr interval =
                Expr::read(delay.each_step && !model_.states.empty() ? signals.step : signals.interval);
            const Expr back = stored(model::formulas::whole_count(scalar(delay.time) / interval));
            fail_if(!(back >= 0.0 && back <= size),
                    fmt::format("the delay is negative, or too long for '{}'", delay.ring.name),
                    fmt::format("the array needs an element for each of its {}",
                                delay.each_step ? "steps" : "sampling intervals"));
            const Expr source = position - min(max(back, 0.0), size);
            assign(target, select(back > 0.0, at(ring, select(source < 0.0, source + size, source)), input));
            assign(at(ring, position), input);
            assign(position, select(position + 1.0 < size, position + 1.0, 0.0));
          });
}

/// Leaves a placeholder for `expand_lags`, which reads what the real lookup will.
Operand Translator::delayed(const syntax::Expr& expr) {
  const std::vector<Operand> operands = arguments_of(expr, 2, 3);
  if (common_shape(operands, expr.where).rank > 0)
    throw syntax::Error(expr.where, "delayed takes numbers, not arrays");
  return flattener_ != nullptr ? flattener_->delayed(operands, expr.where) : add_delay(operands, expr.where);
}

Operand Translator::add_delay(std::span<const Operand> operands, syntax::Location where) {
  if (model_.delays.empty()) model_.histories = hidden("histories", Lifetime::Scratch, 1);
  model::TransportDelay delay{.where = where};
  for (int* variable : {&delay.input, &delay.duration, &delay.output})
    *variable = hidden("lag", Lifetime::Run);
  for (int* variable : {&delay.initial, &delay.block, &delay.capacity, &delay.steps, &delay.jumps,
                        &delay.began, &delay.earliest, &delay.longest}) {
    *variable = hidden("lag", Lifetime::Restarted);
  }
  const Expr time = Expr::read(model_.signals.time);
  const Expr duration = Expr::read(delay.duration);
  const Expr initial = Expr::read(delay.initial);

  // A run that does not go on from the last instant starts a new history.
  const Expr has_begun = Expr::read(hidden("lag", Lifetime::Restarted));
  const Expr last_instant = Expr::read(hidden("lag", Lifetime::Restarted));
  const Section outer = std::exchange(section_, {.timing = Timing::Once});
  const Expr is_new = stored(indicator(model::is_set(model_.signals.first) &&
                                       !(has_begun > 0.0 && equal(last_instant, time)))) > 0.0;
  once_if(is_new, [&] {
    assign(has_begun, 1.0);
    for (const int variable : {delay.steps, delay.jumps}) assign(Expr::read(variable), 0.0);
    assign(Expr::read(delay.began), time);
    assign(Expr::read(delay.earliest), -std::numeric_limits<double>::infinity());
    if (operands.size() == 2) assign(initial, operands[0].value);
  });
  assign(last_instant, time);
  section_ = outer;

  if (operands.size() == 3) assign(initial, operands[2].value);
  assign(duration, operands[1].value);
  fail_if(!(duration >= 0.0), "the delay is negative");
  fail_if(time - duration < Expr::read(delay.earliest),
          "the delay has more than doubled, and reaches a part of the history that is no longer kept");
  assign(Expr::read(delay.output), fma(time - duration, 0.0, initial));
  delay_inputs_.push_back(operands[0].value);
  model_.delays.push_back(delay);
  return {Expr::read(delay.output)};
}

/// Each signal is recorded as it stands at the end of the continuous part.
void Translator::add_delay_inputs() {
  section_ = {};
  for (std::size_t i = 0; i < delay_inputs_.size(); ++i)
    assign(Expr::read(model_.delays[i].input), delay_inputs_[i]);
  std::vector<char> changing(model_.variables.size());
  changing[model_.signals.time] = 1;
  for (const Equation& equation : model_.equations) changing[equation.variable()] = 1;
  for (const auto& phase : discrete_) {
    for (const Equation& equation : phase) changing[equation.variable()] = 1;
  }
  for (const model::State& state : model_.states) changing[state.variable] = 1;
  for (model::TransportDelay& delay : model_.delays) {
    const auto duration = std::ranges::find(model_.equations, delay.duration, &Equation::variable);
    delay.is_constant = duration != model_.equations.end() && !passes::reads_any(duration->value, changing);
  }
}

void Translator::add(const syntax::TrackHold& hold) {
  const Expr held = scalar_target(hold.held);
  const Expr target = scalar_target(hold.target);
  model_.counts_steps = true;
  once_if(model::is_set(model_.signals.stepped), [&] {
    assign(target, held);
    const Expr tracking = scalar(hold.control) > 0.0;
    assign(held, select(tracking, scalar(hold.input), held));
  });
}

}  // namespace orrery::frontend
