#include "passes/shadow.hpp"

#include <algorithm>
#include <ranges>

namespace orrery::passes {

Expr Shadow::operator()(const Expr& expr) const {
  return ir::Rewriter([this](const Expr& part) {
    const auto home = part->reads_memory() ? homes_.find(variable_of(part)) : homes_.end();
    return home != homes_.end() ? with_variable(part, home->second) : part;
  })(expr);
}

void Shadow::add(Equation equation) {
  equation.value = (*this)(equation.value);
  equation.guard = (*this)(equation.guard);
  add_translated(std::move(equation));
}

void Shadow::add_translated(Equation equation) {
  const int variable = equation.variable();
  if (!is_own_.has(variable)) {
    const Expr before = (*this)(model_.whole(variable));
    bind(variable, add_like(model_, variable));
    is_own_.add(variable);
    if (!overwrites(model_, equation) || equation.in_order)
      Writer(model_, list_, Equation::Timing::Continuous).assign(model_.whole(homes_[variable]), before);
  }
  equation.target = (*this)(equation.target);
  list_.push_back(std::move(equation));
}

Analyser::Analyser(Model& model, std::map<int, int> entries)
    : model_(model), entries_(std::move(entries)), recursive_(Slices(model).recursive) {}

int Analyser::entry_of(int state) const {
  const auto entry = entries_.find(state);
  return entry != entries_.end() ? entry->second : state;
}

Equations Analyser::repeatable(const Equations& equations) const {
  Equations part;
  Marks is_solved;
  for (const Equation& equation : std::views::reverse(equations)) {
    if (equation.repeat_while) is_solved.add(equation.variable());
    if (!is_solved.has(equation.variable()) && !recursive_.has(equation.variable())) part.push_back(equation);
  }
  std::ranges::reverse(part);
  return part;
}

Equations Analyser::cone(const Equations& source, std::span<const int> wanted) const {
  Equations part = source;
  Marks changing = Marks::of_states(model_, true);
  for (const auto& [state, entry] : entries_) changing.add(entry);
  changing = changing.forward(model_, source);
  Marks is_written;
  for (const Equation& equation : part) {
    if (is_written.has(equation.variable())) changing.add(equation.variable());
    is_written.add(equation.variable());
  }
  std::erase_if(part, [&](const Equation& equation) { return !changing.has(equation.variable()); });

  Marks needed;
  for (const int variable : wanted) needed.add(variable);
  needed = needed.backward(model_, part);
  std::erase_if(part, [&](const Equation& equation) { return !needed.has(equation.variable()); });
  return part;
}

std::vector<Expr> Analyser::propagate(const Equations& source, std::span<const int> wanted, const Writer& out,
                                      Propagation propagation, double state_error) const {
  const bool is_tangent = propagation == Propagation::Tangent;
  Equations copy;
  Shadow shadow(model_, copy);
  for (const auto& [state, entry] : entries_) shadow.bind(state, entry);
  for (const Equation& equation : cone(source, wanted)) shadow.add(equation);

  Marks is_read;
  for (const Equation& equation : copy)
    equation.for_each_read([&](const ir::Node& node) { is_read.add(node.access.variable); });
  for (const int variable : wanted) is_read.add_reads(shadow(model_.whole(variable)));

  Tangents seeds(model_.variables.size(), kConstant);
  const Expr time = Expr::read(model_.signals.time);
  seeds[model_.signals.time] = variable_of(out.stored(is_tangent ? 1.0 : abs(time), 0));
  for (model::State state : model_.states) {
    const int input = entry_of(state.variable);
    if (!is_read.has(input)) continue;
    state.variable = seeds[input] = add_like(model_, input);
    if (state.size != model_.variables[input].size) out.assign(model_.whole(state.variable), 0.0);
    out.assign(state, is_tangent ? model_.whole(state.rate) : state_error * abs(elements_of(state, input)));
  }

  const Tangents tangents = append_differentiated(copy, std::move(seeds), propagation, out);
  std::vector<Expr> results;
  for (const int variable : wanted)
    results.push_back(companion_of(model_, tangents, variable_of(shadow(model_.whole(variable)))));
  return results;
}

std::vector<Expr> Analyser::rates_of(const Equations& source, std::span<const int> wanted,
                                     const Writer& out) const {
  return propagate(source, wanted, out, Propagation::Tangent, 0);
}

std::vector<Expr> Analyser::magnitudes_of(const Equations& source, std::span<const int> wanted,
                                          const Writer& out, double state_error) const {
  std::vector<Expr> magnitudes = propagate(source, wanted, out, Propagation::Rounding, state_error);
  // No bound is known at a pole, or where a term overflows.
  for (Expr& magnitude : magnitudes) magnitude = select(magnitude < 1e300, magnitude, 0.0);
  return magnitudes;
}

Tangents append_differentiated(const Equations& equations, Tangents seeds, Propagation propagation,
                               const Writer& out) {
  seeds.resize(out.model.variables.size(), kConstant);
  const auto declare = [&](int variable) { return add_like(out.model, variable); };
  TangentSlice result =
      differentiate(out.model, pointers_to(equations), std::move(seeds), declare, propagation);
  Equations list;
  for (ir::Assignment& assignment : result.equations) list.push_back({std::move(assignment)});
  out.append(list);
  return std::move(result.tangents);
}

Expr companion_of(const Model& model, const Tangents& tangents, int variable) {
  return tangents[variable] != kConstant ? model.whole(tangents[variable]) : 0.0;
}

}  // namespace orrery::passes
