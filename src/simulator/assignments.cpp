#include "simulator/assignments.hpp"

#include <algorithm>

namespace orrery::simulator {
namespace {

using Timing = model::Equation::Timing;

bool is_state(const model::Model& model, int slot) {
  const auto is_it = [&](int variable) { return model.variables[variable].slot == slot; };
  return std::ranges::any_of(model.states, is_it, &model::State::variable) ||
         std::ranges::any_of(model.packed, [&](const auto& member) {
           const auto& [variable, place] = member;
           return is_it(variable);
         });
}

/// Whether the equations, in their order, lead from the variable's old value to its new one.
bool is_recursive(const model::Model& model, int variable) {
  std::vector<char> remembers(model.variables.size());
  remembers[variable] = 1;
  for (const model::Equation& equation : model.equations) {
    bool is_reached = false;
    equation.for_each_read([&](const ir::Node& read) { is_reached |= remembers[read.access.variable] != 0; });
    if (equation.variable() == variable) return is_reached;
    if (is_reached) remembers[equation.variable()] = 1;
  }
  return false;
}

}  // namespace

bool assigns(const model::Model& model, int slot) {
  return is_state(model, slot) || std::ranges::any_of(model.equations, [&](const model::Equation& equation) {
           return model.variables[equation.variable()].slot == slot;
         });
}

std::optional<Replacement> find_replacement(const model::Model& model, int slot) {
  if (is_state(model, slot)) return std::nullopt;
  bool is_read = false;
  for (const model::Equation& equation : model.equations) {
    equation.for_each_read(
        [&](const ir::Node& read) { is_read |= model.variables[read.access.variable].slot == slot; });
    if (model.variables[equation.variable()].slot != slot) continue;
    if (is_recursive(model, equation.variable())) break;
    const bool runs_at_once = equation.guard.is_true() && equation.timing != Timing::Discrete;
    return Replacement{equation.where, runs_at_once && !is_read};
  }
  return std::nullopt;
}

}  // namespace orrery::simulator
