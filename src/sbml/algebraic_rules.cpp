// An algebraic rule does not say which variable it determines. A maximum matching finds out, as in appendix B
// of the specification.

#include <algorithm>
#include <utility>

#include "sbml/translation.hpp"

namespace orrery::sbml {
namespace {

/// Kuhn's method of augmenting paths.
class Matching {
 public:
  /// Adds a rule that could determine any of these variables. False if all are needed by other rules.
  bool add(std::vector<const Variable*> candidates) {
    candidates_.push_back(std::move(candidates));
    tried_.clear();
    return augment(candidates_.size() - 1);
  }

  std::map<const Variable*, std::size_t> rule_of;

 private:
  bool augment(std::size_t rule) {
    const std::vector<const Variable*>& own = candidates_[rule];
    auto choice =
        std::ranges::find_if(own, [&](const Variable* variable) { return !rule_of.contains(variable); });
    if (choice == own.end()) {
      choice = std::ranges::find_if(own, [&](const Variable* variable) {
        return tried_.insert(variable).second && augment(rule_of[variable]);
      });
    }
    if (choice != own.end()) rule_of[*choice] = rule;
    return choice != own.end();
  }

  std::vector<std::vector<const Variable*>> candidates_;
  std::set<const Variable*> tried_;
};

std::set<const Variable*> undetermined(Translation& t) {
  std::set<const Variable*> found;
  const auto add = [&](const auto& quantities) {
    for (const Quantity& quantity : quantities) {
      const Variable& variable = t.variable(quantity.id, quantity.place);
      if (!quantity.is_constant && !variable.formula && !variable.rate) found.insert(&variable);
    }
  };
  add(t.model.parameters);
  add(t.model.compartments);
  add(t.model.species);
  add(t.model.stoichiometries);
  return found;
}

}  // namespace

void add_algebraic_rules(Translation& t) {
  const std::set<const Variable*> free = undetermined(t);
  std::vector<Expr> residuals;
  Matching matching;
  for (const Math& rule : t.model.algebraic_rules) {
    std::vector<const Variable*> candidates =
        t.system.sources(residuals.emplace_back(t.formulas.value(rule)));
    std::erase_if(candidates, [&](const Variable* variable) { return !free.contains(variable); });
    // Where there is a choice, the likeliest is one that nothing else gives a value.
    std::ranges::stable_sort(candidates, {},
                             [](const Variable* v) { return std::pair(v->jumps, v->start.has_value()); });
    if (!matching.add(std::move(candidates))) {
      throw Refusal{rule.place, "this algebraic rule has no variable left to determine",
                    "the model is overdetermined, or has an index above 1"};
    }
  }
  std::set<std::string> assigned;
  for (const Assignment& initial : t.model.initial_assignments)
    assigned.insert(t.names.of(initial.target, {}));
  for (const auto& [variable, rule] : matching.rule_of) {
    Variable& unknown = t.system[variable->name];
    unknown.residual = std::move(residuals[rule]);
    unknown.start_is_guess = !assigned.contains(unknown.name);
    unknown.place = t.model.algebraic_rules[rule].place;
  }
}

}  // namespace orrery::sbml
