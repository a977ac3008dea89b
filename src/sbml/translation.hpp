#pragma once

#include "sbml/formulas.hpp"
#include "sbml/system.hpp"

namespace orrery::sbml {

/// Turns a description into equations. Throws a Refusal.
System translate(const Description& model);

/// What the steps of `translate` share. Each step has a file of its own.
struct Translation {
  explicit Translation(const Description& description)
      : model(description), names(description), formulas(description, names) {}

  Variable& variable(const std::string& id, Place place) { return system[names.of(id, place)]; }
  Variable& add_helper(const Variable& owner, std::string_view suffix, std::string remark);
  /// Gives a number that the file leaves out, and tells the user.
  Expr assume(double value, const std::string& what);

  const Description& model;
  Names names;
  Formulas formulas;
  System system;
  std::set<std::string> reacting;    ///< The species that reactions change
  std::vector<std::string> extents;  ///< Of the fast reactions
};

/// An element's name and unit, as far as they add to its id.
std::string remark_on(const Element& element, const std::string& unit = {});

void add_reactions(Translation& translation);
void add_algebraic_rules(Translation& translation);
void convert_rates(Translation& translation);
void add_fast_reactions(Translation& translation);
void add_events(Translation& translation);
void resolve_rates(Translation& translation);
void add_prehistories(Translation& translation);
void settle_events(Translation& translation);

/// How much of a species one unit of a reaction makes, or uses up if that is negative.
Expr yield_of(const Participant& participant, Translation& translation);
/// The species' amount that stands for this many units of reactions, by its conversion factor.
Expr converted(const Species& species, Expr extent, Translation& translation);

}  // namespace orrery::sbml
