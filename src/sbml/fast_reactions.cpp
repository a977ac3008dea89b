// A fast reaction is always at equilibrium. Each species is what the slow reactions have made of it, plus its
// share of the fast ones' extents. Those are the unknowns that keep the fast rates at 0, which has index 1.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sbml/basis.hpp"
#include "sbml/translation.hpp"

namespace orrery::sbml {
namespace {

struct Share {
  std::string extent;
  bool is_product;
  Expr yield;  ///< In the unit of the species' state
};

using Shares = std::map<std::string, std::vector<Share>>;

/// The species' own variable, or the one for its amount.
Variable& state_of(const Species& species, Translation& t) {
  Variable& own = t.variable(species.id, species.place);
  return own.amount.empty() ? own : t.system[own.amount];
}

/// What one unit of a reaction does to the amounts. A stoichiometry that is no number has an axis of its own.
void add_direction(Basis::Vector& direction, const Participant& participant, const Expr& yield) {
  const std::optional<Math>& count = participant.stoichiometry;
  if (count && count->kind != Math::Kind::Number) {
    direction[participant.species + ' ' + to_string(yield)] += 1;
  } else {
    direction[participant.species] += (participant.is_product ? 1 : -1) * (count ? count->number : 1);
  }
}

/// A reaction that others add up to, as in a cycle, has no extent. Its rate joins theirs instead.
Shares add_extents(Translation& t) {
  std::unordered_map<std::string, const Species*> by_id;
  for (const Species& species : t.model.species) by_id[species.id] = &species;
  Shares shares;
  Basis basis;
  for (const Reaction& reaction : t.model.reactions) {
    if (!reaction.is_fast) continue;
    const Variable& rate = t.variable(reaction.id, reaction.place);
    const std::string extent = t.names.unique(rate.name + "_extent");
    Basis::Vector direction;
    std::vector<std::pair<std::string, Share>> own;
    for (const Participant& participant : reaction.participants) {
      const Species& species = *by_id.at(participant.species);
      if (species.is_boundary) continue;
      Expr yield = converted(species, yield_of(participant, t), t);
      if (t.system.moves(yield))
        throw Refusal{participant.place, "a fast reaction whose stoichiometry varies is not supported"};
      add_direction(direction, participant, yield);
      const Variable& state = state_of(species, t);
      if (!state.compartment.empty()) yield = std::move(yield) / named(state.compartment);
      own.push_back({state.name, {extent, participant.is_product, std::move(yield)}});
    }
    if (const std::optional<Basis::Vector> coefficients = basis.add(extent, std::move(direction))) {
      for (const auto& [other, factor] : *coefficients) {
        std::optional<Expr>& residual = t.system[other].residual;
        residual = std::move(*residual) + number(factor) * named(rate.name);
      }
      continue;
    }
    t.system.add({.name = extent,
                  .place = rate.place,
                  .remark = "how far " + rate.name + " has gone",
                  .residual = named(rate.name)});
    t.extents.push_back(extent);
    for (auto& [state, share] : own) shares[state].push_back(std::move(share));
  }
  return shares;
}

/// A rate may vanish at a second, unstable extent. The search misses that if it starts where the reaction is
/// heading: at the extent that uses up a reactant, or a product if it runs backwards.
void add_guesses(const Shares& shares, Translation& t) {
  struct Limits {
    std::array<std::optional<Expr>, 2> by_side;
    bool is_alone = true;
  };
  std::map<std::string, Limits> limits;
  for (const auto& [state, list] : shares) {
    for (const Share& share : list) {
      Limits& of_extent = limits[share.extent];
      of_extent.is_alone = of_extent.is_alone && list.size() == 1;
      std::optional<Expr>& limit = of_extent.by_side[share.is_product ? 1 : 0];
      const Expr used_up = -named(state) / share.yield;
      limit = limit ? call(share.is_product ? "max" : "min", {*limit, used_up}) : used_up;
    }
  }
  for (const auto& [name, limit] : limits) {
    Variable& extent = t.system[name];
    const auto& [forwards, backwards] = limit.by_side;
    const bool has_guess = limit.is_alone && forwards && backwards;
    const Expr& rate = *extent.residual;
    extent.start = has_guess
                       ? choice(rate, *backwards * operation(Expr::Kind::Less, rate, number(0)), *forwards)
                       : number(0);
  }
}

}  // namespace

void add_fast_reactions(Translation& t) {
  // Some tools write this by mistake, and most simulators pass over the mark.
  if (t.model.reactions.size() > 1 && std::ranges::all_of(t.model.reactions, &Reaction::is_fast)) {
    t.system.notes.emplace_back(
        "Every reaction is marked fast, so all must be at equilibrium from the start. "
        "To follow their course instead, remove fast=\"true\" from the file.");
  }
  const Shares shares = add_extents(t);
  add_guesses(shares, t);
  for (const auto& [name, list] : shares) {
    Variable& state = t.system[name];
    Variable& slow = t.add_helper(state, "slow", "without the fast reactions");
    slow.start = named(name);
    slow.rate = std::exchange(state.rate, std::nullopt);
    slow.jumps = state.jumps;
    state.slow_part = slow.name;
    state.formula = named(slow.name);
    for (const Share& share : list)
      state.formula = std::move(*state.formula) + share.yield * named(share.extent);
  }
}

}  // namespace orrery::sbml
