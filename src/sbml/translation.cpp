// The course of a translation, and the parts of SBML that carry over one to one.

#include "sbml/translation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace orrery::sbml {
namespace {

using Role = Variable::Role;

Variable& add_quantity(const Quantity& quantity, Role role, Translation& t) {
  Variable& variable = t.system.add(
      {role, t.names.of(quantity.id, quantity.place), quantity.place, remark_on(quantity, quantity.unit)});
  if (quantity.value) variable.start = t.formulas.literal(*quantity.value);
  return variable;
}

void add_quantities(Translation& t) {
  for (const Quantity& parameter : t.model.parameters) add_quantity(parameter, Role::Parameter, t);
  for (const Quantity& stoichiometry : t.model.stoichiometries)
    add_quantity(stoichiometry, Role::Parameter, t);
  for (const Quantity& compartment : t.model.compartments) add_quantity(compartment, Role::Compartment, t);
  for (const Species& species : t.model.species) {
    Variable& variable = add_quantity(species, Role::Species, t);
    const Expr size = named(t.names.of(species.compartment, species.place));
    if (!species.id_is_amount) variable.compartment = size.name;
    if (species.value.value_or(0) != 0 && species.value_is_amount != species.id_is_amount)
      variable.start = species.id_is_amount ? *variable.start * size : *variable.start / size;
  }
  for (const Reaction& reaction : t.model.reactions)
    t.system.add({Role::Reaction, t.names.of(reaction.id, reaction.place), reaction.place});
}

void add_rules(Translation& t) {
  const auto target_of = [&](const Assignment& rule) -> Variable& {
    Variable& target = t.variable(rule.target, rule.value.place);
    if (target.role == Role::Reaction)
      throw Refusal{rule.value.place, fmt::format("the reaction '{}' cannot be assigned", rule.target)};
    if (target.formula || target.rate)
      throw Refusal{rule.value.place, fmt::format("'{}' has two rules", rule.target)};
    return target;
  };
  for (const Assignment& initial : t.model.initial_assignments)
    target_of(initial).start = t.formulas.value(initial.value);
  for (const Assignment& rule : t.model.rate_rules) target_of(rule).rate = t.formulas.value(rule.value);
  for (const Assignment& rule : t.model.assignment_rules) {
    Variable& target = target_of(rule);
    target.formula = t.formulas.value(rule.value);
    target.start.reset();
    target.place = rule.value.place;
  }
  for (const Event& event : t.model.events) {
    for (const auto& [id, value] : event.assignments) {
      Variable& target = t.variable(id, value.place);
      if (target.formula || target.role == Role::Reaction)
        throw Refusal{value.place, fmt::format("'{}' has a formula, so an event cannot assign it", id)};
      target.jumps = true;
    }
  }
  for (const auto& [condition, message] : t.model.constraints)
    t.system.requirements.push_back({condition.place, t.formulas.condition(condition), message});
}

/// SBML leaves such values undefined. Published models rely on what other simulators take for them.
void fill_in_values(Translation& t) {
  std::vector<char> is_read(t.system.variables.size());
  t.system.for_each_expression([&](const Expr& expr, Place) {
    for (const std::size_t read : t.system.reads(expr)) is_read[read] = 1;
  });
  for (std::size_t i = 0; i < is_read.size(); ++i) {
    Variable& variable = t.system.variables[i];
    if (variable.start || variable.has_rule() || variable.residual) continue;
    variable.start = is_read[i] != 0 || variable.rate
                         ? t.assume(variable.role == Role::Compartment ? 1 : 0, "value for " + variable.name)
                         : t.formulas.literal(NAN);
  }
}

/// `reset` takes back only states, and the script must be able to start the model again.
void copy_first_values(Translation& t) {
  for (Variable& variable : t.system.variables) {
    if (variable.formula && variable.has_plain_start()) variable.copy = t.names.unique(variable.name + "_0");
    if (variable.formula && !variable.start) variable.copy = t.names.unique(variable.name + "_at_start");
  }
}

/// First values read a species through its state, which may be set too. These cannot, as the state needs
/// them.
void mark_what_precedes_states(Translation& t) {
  std::vector<Variable*> open;
  for (const Variable& variable : t.system.variables) {
    if (!variable.amount.empty()) open.push_back(&t.system[variable.compartment]);
  }
  while (!open.empty()) {
    Variable& variable = *open.back();
    open.pop_back();
    if (std::exchange(variable.precedes_states, true)) continue;
    for (const std::optional<Expr>& origin :
         {variable.start ? variable.start : variable.formula, variable.residual}) {
      if (!origin) continue;
      for (const std::size_t read : t.system.reads(*origin)) open.push_back(&t.system.variables[read]);
    }
  }
  for (const Variable& variable : t.system.variables) {
    for (const std::string& state : {variable.amount, variable.slow_part}) {
      if (!state.empty()) t.system[state].precedes_states = true;
    }
  }
}

/// Without a `d/dt`, a segment would only count its sampling points.
void keep_time_continuous(Translation& t) {
  if (std::ranges::any_of(t.system.variables,
                          [](const Variable& variable) { return variable.rate.has_value(); }))
    return;
  t.system.add({.name = t.names.unique("elapsed"), .remark = "makes time continuous", .rate = number(1)});
}

}  // namespace

Variable& Translation::add_helper(const Variable& owner, std::string_view suffix, std::string remark) {
  return system.add(
      {Role::Helper, names.unique(fmt::format("{}_{}", owner.name, suffix)), owner.place, std::move(remark)});
}

Expr Translation::assume(double value, const std::string& what) {
  system.notes.push_back(fmt::format("The file gives no {}, so {} is assumed.", what, value));
  return number(value);
}

std::string remark_on(const Element& element, const std::string& unit) {
  const std::string name = element.name != element.id ? element.name : "";
  return unit.empty() ? name : fmt::format("{}{}[{}]", name, name.empty() ? "" : " ", unit);
}

System translate(const Description& model) {
  Translation t(model);
  for (const auto step :
       {add_quantities, add_rules, add_reactions, add_algebraic_rules, convert_rates, add_fast_reactions,
        add_events, resolve_rates, fill_in_values, add_prehistories, settle_events, copy_first_values,
        mark_what_precedes_states, keep_time_continuous}) {
    step(t);
  }
  t.system.definitions = t.formulas.definitions();
  return std::move(t.system);
}

}  // namespace orrery::sbml
