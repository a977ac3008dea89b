// Reactions as named rates, and what they do to species.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sbml/translation.hpp"

namespace orrery::sbml {
namespace {

/// As in `A + 2 B -> C`.
std::string scheme_of(const Reaction& reaction) {
  std::array<std::vector<std::string>, 2> sides;
  for (const auto& [place, species, is_product, count] : reaction.participants) {
    const bool is_plain = !count || count->kind == Math::Kind::Number;
    std::string factor =
        !is_plain ? "n " : (count && count->number != 1 ? fmt::format("{} ", count->number) : "");
    if (count && count->kind == Math::Kind::Id) factor = count->name + ' ';
    sides[is_product ? 1 : 0].push_back(factor + species);
  }
  return fmt::format("{} {} {}", fmt::join(sides[0], " + "), reaction.is_reversible ? "<->" : "->",
                     fmt::join(sides[1], " + "));
}

Expr rate_of(const Reaction& reaction, Translation& t) {
  if (!reaction.rate) return t.assume(0, "kinetic law for " + reaction.id);
  Formulas::Scope scope;
  for (const Quantity& local : reaction.parameters) {
    Variable& parameter =
        t.system.add({Variable::Role::Parameter, t.names.unique(reaction.id + '_' + name_for(local)),
                      local.place, remark_on(local, local.unit)});
    if (local.value) parameter.start = t.formulas.literal(*local.value);
    scope[local.id] = named(parameter.name);
  }
  return t.formulas.value(*reaction.rate, scope);
}

}  // namespace

Expr yield_of(const Participant& participant, Translation& t) {
  Expr count = participant.stoichiometry ? t.formulas.value(*participant.stoichiometry)
                                         : t.assume(1, "stoichiometry for " + participant.species);
  return participant.is_product ? std::move(count) : -std::move(count);
}

/// A species gets the rate of its amount, until `convert_rates` has seen whether its compartment changes.
void add_reactions(Translation& t) {
  std::unordered_map<std::string, std::vector<Expr>> changes;
  for (const Species& species : t.model.species) changes[species.id];
  for (const Reaction& reaction : t.model.reactions) {
    Variable& rate = t.variable(reaction.id, reaction.place);
    rate.formula = rate_of(reaction, t);
    const std::string name = remark_on(reaction);
    rate.remark =
        (name.empty() ? "" : name + ": ") + scheme_of(reaction) + (reaction.is_fast ? " (fast)" : "");
    for (const Participant& participant : reaction.participants) {
      const auto terms = changes.find(participant.species);
      if (terms == changes.end())
        throw Refusal{participant.place, fmt::format("there is no species '{}'", participant.species)};
      terms->second.push_back(reaction.is_fast ? number(0) : yield_of(participant, t) * named(rate.name));
    }
  }
  for (const Species& species : t.model.species) {
    std::vector<Expr>& terms = changes[species.id];
    if (terms.empty() || species.is_boundary) continue;
    Variable& variable = t.variable(species.id, species.place);
    if (variable.formula || variable.rate || species.is_constant) {
      throw Refusal{species.place,
                    fmt::format("reactions change '{}', but it {}", species.id,
                                species.is_constant ? "is constant" : "has a rule"),
                    "make it a boundary species"};
    }
    variable.rate = converted(species, sum_of(std::move(terms)), t);
    t.reacting.insert(variable.name);
  }
}

Expr converted(const Species& species, Expr extent, Translation& t) {
  if (species.conversion_factor.empty() || is_number(extent, 0)) return extent;
  return named(t.names.of(species.conversion_factor, species.place)) * std::move(extent);
}

/// In a compartment that changes, it is the amount that reactions alone change. So that is the state there.
void convert_rates(Translation& t) {
  std::map<std::string, bool> changes;
  for (const Quantity& compartment : t.model.compartments) {
    const Expr size = named(t.names.of(compartment.id, compartment.place));
    changes[size.name] = t.system.moves(size) || t.system.jumps(size);
  }
  for (const Species& species : t.model.species) {
    Variable& own = t.variable(species.id, species.place);
    const bool reacts = t.reacting.contains(own.name);
    if (own.compartment.empty() || own.formula || own.residual || (own.rate && !reacts)) continue;
    const Expr size = named(own.compartment);
    if (changes[own.compartment]) {
      Variable& amount = t.add_helper(own, "amount", "");
      amount.start = named(own.name) * size;
      amount.rate = std::exchange(own.rate, std::nullopt);
      amount.jumps = own.jumps;
      own.amount = amount.name;
      own.formula = named(amount.name) / size;
    } else if (reacts && !is_number(*own.rate, 0)) {
      own.rate = std::move(*own.rate) / size;
    }
  }
}

}  // namespace orrery::sbml
