#include "analysis/recursions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "passes/differentiate.hpp"
#include "passes/hybrid/memories.hpp"

namespace orrery::analysis {
namespace {

using model::Equation;

/// Whether it only adds to its target, as a counter does. That is no equation to solve.
bool accumulates(const Equation& equation) {
  const auto tangent = [&](const ir::Expr& read) {
    return ir::Expr(read->access.variable == equation.variable() ? 1.0 : 0.0);
  };
  return passes::derivative_of(equation.value, tangent).number() == 1;
}

}  // namespace

std::vector<std::pair<syntax::Location, std::string>> recursion_warnings(const model::Model& model) {
  const passes::Slices slices(model);
  if (!slices.has_recursion) return {};
  std::vector<char> is_iterated = slices.recursive;
  for (const int memory : passes::find_memories(model)) is_iterated[memory] = 0;
  std::vector<char> feeds(model.variables.size());
  for (const model::State& state : model.states) feeds[state.rate] = 1;
  passes::slice(slices.stage, feeds);
  std::vector<char> is_stream(model.variables.size());
  is_stream[model.signals.stream] = 1;

  const auto iterates = [&](const Equation& equation) {
    return equation.timing == Equation::Timing::Continuous && is_iterated[equation.variable()] != 0 &&
           model.variables[equation.variable()].is_named() && !accumulates(equation);
  };
  const auto drives = [&](const Equation& equation) {
    return equation.timing == Equation::Timing::Continuous && feeds[equation.variable()] != 0 &&
           equation.variable() != model.signals.stream && passes::reads_any(equation.value, is_stream);
  };
  std::vector<std::pair<syntax::Location, std::string>> warnings;
  if (const auto found = std::ranges::find_if(model.equations, iterates); found != model.equations.end()) {
    warnings.emplace_back(
        found->where,
        fmt::format("'{0}' depends on its own earlier value, so each evaluation changes it again; "
                    "to solve the equation put it between `solve {0}` and `end`, and to iterate it "
                    "put it after `step` or OUT",
                    model.variables[found->variable()].name));
  }
  if (const auto found = std::ranges::find_if(model.equations, drives); found != model.equations.end()) {
    warnings.emplace_back(found->where,
                          "this draws anew at each evaluation, so the scatter depends on DT and NN; "
                          "for continuous noise use white(), or draw in an `every` section");
  }
  return warnings;
}

}  // namespace orrery::analysis
