#include "passes/marks.hpp"

#include <algorithm>

namespace orrery::passes {

Marks Marks::of_states(const Model& model, bool has_time) {
  Marks marks;
  for (const model::State& state : model.states) marks.add(state.variable);
  if (has_time) marks.add(model.signals.time);
  return marks;
}

void Marks::add(int variable) {
  if (variable >= std::ssize(flags_)) flags_.resize(variable + 1);
  flags_[variable] = 1;
}

void Marks::add_reads(const Expr& expr) {
  visit(expr, [&](const Expr& part) {
    if (part->reads_memory()) add(part->access.variable);
  });
}

bool Marks::is_read_by(const Expr& expr) const {
  bool found = false;
  visit(expr,
        [&](const Expr& part) { found = found || (part->reads_memory() && has(part->access.variable)); });
  return found;
}

Marks Marks::forward(const Model& model, const Equations& equations) const {
  Marks result = *this;
  result.flags_.resize(model.variables.size());
  spread(equations, result.flags_);
  return result;
}

Marks Marks::backward(const Model& model, const Equations& equations) const {
  Marks result = *this;
  result.flags_.resize(model.variables.size());
  slice(pointers_to(equations), result.flags_);
  return result;
}

Equations continuous_part(const Model& model) {
  Equations part;
  std::ranges::copy_if(model.equations, std::back_inserter(part), [](const Equation& equation) {
    return equation.timing == Equation::Timing::Continuous;
  });
  return part;
}

Slice pointers_to(const Equations& equations) {
  Slice pointers;
  pointers.reserve(equations.size());
  for (const Equation& equation : equations) pointers.push_back(&equation);
  return pointers;
}

}  // namespace orrery::passes
