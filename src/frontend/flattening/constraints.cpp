// `solve` in a block.

#include <algorithm>

#include "frontend/flattening/flattener.hpp"

namespace orrery::frontend {

void Flattener::define_in_solve(Signal& signal) {
  const syntax::Solve& solve = *signal.definition.solve;
  const std::size_t place = signal.definition.place;
  const std::size_t unknowns = solve.unknowns.size();
  Operand& own = signal.progress.initial;
  if (place >= unknowns) {
    own = t_.residual_of(*signal.definition.value);
    return reshape(signal, own);
  }
  if (const std::optional<syntax::Expr>& start = solve.unknowns[place].start)
    own = t_.stored(t_.operand(*start));
  if (own.rank > 0 || unknowns != solve.residuals.size()) return reshape(signal, own);
  Signal& residual = (&signal)[unknowns];
  define(residual);
  if (!residual.progress.is_done) residual.progress.is_guessed = true;
  reshape(signal, residual.shape);
}

std::vector<blocks::Constraints> Flattener::constraints_of(Group& group) {
  std::vector<blocks::Constraints> all;
  for (Instance& instance : instances_) {
    for (Signal& signal : instance.signals) {
      const Outline::Definition& definition = signal.definition;
      if (definition.solve == nullptr || signal.group != &group) continue;
      if (definition.place == 0)
        all.push_back({.where = definition.where, .is_solved = t_.hidden("is_solved", Lifetime::Rewound)});
      const Expr& own = signal.progress.initial.value;
      if (definition.place >= definition.solve->unknowns.size()) {
        all.back().residuals.push_back(
            {own->access.variable, to_equation(*definition.value), definition.where});
        continue;
      }
      const Operand unknown = storage_of(signal);
      all.back().unknowns.push_back(
          {signal.name, {.target = unknown.value, .value = own, .extents = unknown.extents}});
    }
  }
  for (blocks::Constraints& constraints : all)
    std::ranges::copy(placeholders_of(constraints, t_.model_, group.timing),
                      std::back_inserter(group.equations));
  return all;
}

}  // namespace orrery::frontend
