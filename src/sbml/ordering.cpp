#include "sbml/ordering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "passes/slices.hpp"

namespace orrery::sbml {
namespace {

using Graph = std::vector<std::vector<std::size_t>>;

bool is_circle(const std::vector<std::size_t>& component, const Graph& graph) {
  return component.size() > 1 || std::ranges::count(graph[component[0]], component[0]) > 0;
}

Refusal circle(const std::vector<std::size_t>& component, const System& system) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (const std::size_t member : std::span(component).first(std::min(component.size(), kMostNamed)))
    names.push_back(system.variables[member].name);
  return {system.variables[component[0]].place,
          names.size() == 1 ? fmt::format("'{}' is defined by itself", names[0])
                            : fmt::format("'{}' are defined by each other", fmt::join(names, "', '"))};
}

/// Before the fast reactions have acted.
Expr in_terms_of_state(const Variable& variable, const System& system) {
  if (!variable.amount.empty())
    return in_terms_of_state(system[variable.amount], system) / named(variable.compartment);
  return named(variable.slow_part.empty() ? variable.name : variable.slow_part);
}

/// One of the reader's expressions, as the script computes it.
Expr at_start(Expr expr, const Variable& reader, const System& system) {
  rewrite(expr, [&](Expr& part) {
    if (is_call(part, "delayed")) {
      part = Expr(part.operands[part.operands.size() == 3 ? 2 : 0]);
    } else if (const Variable* read = system.find(part); read != nullptr && !reader.precedes_states) {
      part = in_terms_of_state(*read, system);
    }
  });
  return expr;
}

}  // namespace

Expr initial_residual(const Variable& variable, const System& system) {
  return variable.start_is_guess
             ? at_start(*variable.residual, variable, system)
             : operation(Expr::Kind::Subtract, named(variable.name), *initial_value(variable, system));
}

std::optional<Expr> initial_value(const Variable& variable, const System& system) {
  const std::optional<Expr>& value = variable.start ? variable.start : variable.formula;
  return value ? std::optional(at_start(*value, variable, system)) : std::nullopt;
}

std::vector<Step> initial_steps(const System& system) {
  // A formula or an algebraic rule comes into the script only if another first value reads its result.
  const std::size_t count = system.variables.size();
  Graph graph(count);
  std::vector<char> is_read(count);
  std::vector<std::size_t> open;
  const auto add_reads = [&](std::size_t reader, const Expr& expr) {
    for (const std::size_t read : system.reads(expr)) {
      graph[reader].push_back(read);
      if (std::exchange(is_read[read], 1) == 0) open.push_back(read);
    }
  };
  for (std::size_t i = 0; i < count; ++i) {
    if (system.variables[i].start) add_reads(i, *initial_value(system.variables[i], system));
  }
  while (!open.empty()) {
    const std::size_t i = open.back();
    open.pop_back();
    const Variable& variable = system.variables[i];
    if (variable.start_is_guess) add_reads(i, initial_residual(variable, system));
    if (variable.formula && !variable.start) add_reads(i, *initial_value(variable, system));
  }

  std::vector<Step> steps;
  for (const std::vector<std::size_t>& component : passes::strong_components(graph)) {
    Step step;
    for (const std::size_t member : component) {
      const Variable& variable = system.variables[member];
      if (variable.start || is_read[member] != 0) step.variables.push_back(&variable);
      step.is_solved = step.is_solved || (variable.start_is_guess && is_read[member] != 0);
    }
    if (!step.is_solved && is_circle(component, graph)) throw circle(component, system);
    if (!step.variables.empty()) steps.push_back(std::move(step));
  }
  return steps;
}

std::vector<const Variable*> sorted_formulas(const System& system) {
  Graph graph(system.variables.size());
  for (std::size_t i = 0; i < graph.size(); ++i) {
    if (system.variables[i].formula) graph[i] = system.reads(*system.variables[i].formula);
  }
  std::vector<const Variable*> sorted;
  for (const std::vector<std::size_t>& component : passes::strong_components(graph)) {
    if (is_circle(component, graph)) throw circle(component, system);
    if (const Variable& variable = system.variables[component[0]]; variable.formula)
      sorted.push_back(&variable);
  }
  return sorted;
}

}  // namespace orrery::sbml
