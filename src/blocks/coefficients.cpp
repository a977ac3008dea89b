#include "blocks/coefficients.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace orrery::blocks {
namespace {

using Lifetime = Variable::Lifetime;

constexpr std::size_t kMostParameters = 200;

bool is_costly(const Equation& equation) {
  bool found = false;
  visit(equation.value, [&](const Expr& expr) {
    found = found || (expr->kind == ir::Node::Kind::Apply &&
                      (expr->op == ir::Op::Sqrt || ir::library_function(expr->op, 1) != nullptr));
  });
  return found;
}

}  // namespace

void remember_coefficients(std::vector<Equation>& equations, const Steady& steady, Model& model) {
  std::set<int> coefficients;
  std::set<int> parameters;
  std::set<int> solved;
  bool is_worthwhile = false;
  for (const Equation& equation : equations) {
    if (!equation.is_watched) solved.insert(equation.variable());
    const Variable& target = model.variables[equation.variable()];
    if (target.size > 0 || target.lifetime != Lifetime::Scratch || solved.contains(equation.variable()))
      continue;
    std::set<int> reads;
    equation.for_each_read([&](const ir::Node& node) {
      const int variable = node.access.variable;
      if (variable != steady.period && !coefficients.contains(variable)) reads.insert(variable);
    });
    if (!std::ranges::all_of(reads, steady.is_parameter)) continue;
    coefficients.insert(equation.variable());
    parameters.merge(reads);
    is_worthwhile = is_worthwhile || is_costly(equation);
  }
  if (!is_worthwhile || parameters.size() > kMostParameters) return;

  std::ranges::stable_partition(
      equations, [&](const Equation& equation) { return coefficients.contains(equation.variable()); });
  const Equation::Timing timing = equations.front().timing;
  const auto remembered = [&] { return Expr::read(model.add("remembered", Lifetime::Run)); };
  Expr guard = steady.period_changes;
  std::vector<Equation> check;
  if (!parameters.empty()) {
    const Expr is_stale = remembered();
    Expr changes = std::exchange(guard, is_stale > 0.0);
    for (const int parameter : parameters) {
      check.push_back(model::equation(remembered(), Expr::read(parameter), 0, timing, guard));
      changes = changes || !equal(check.back().target, check.back().value);
    }
    check.insert(check.begin(), model::equation(is_stale, indicator(changes), 0, timing));
  }
  for (Equation& equation : std::span(equations).first(coefficients.size())) {
    model.variables[equation.variable()].lifetime = Lifetime::Run;
    equation.guard = guard;
  }
  equations.insert(equations.begin(), check.begin(), check.end());
}

}  // namespace orrery::blocks
