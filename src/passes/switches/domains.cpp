#include "passes/switches/domains.hpp"

#include <cmath>

#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using Timing = Equation::Timing;

bool is_root(const Expr& expr) {
  return expr->op == ir::Op::Sqrt ||
         (expr->op == ir::Op::Pow && std::fmod(expr->operands[1].number().value_or(0), 1) != 0);
}

Expr is_defined(const Expr& value) { return equal(value, value); }

/// The same with 0 for each root or logarithm that is undefined.
Expr made_total(const Expr& value) {
  return ir::Rewriter(
      [](const Expr& expr) { return is_partial(expr) ? select(is_defined(expr), expr, 0.0) : expr; })(value);
}

}  // namespace

Expr Domains::with_spared_roots(const Expr& value) {
  return ir::Rewriter([&](const Expr& expr) {
    if (!is_root(expr) || !reads_any(expr->operands[0], d_.roles.may_overrun)) return expr;
    std::vector<Expr> in = expr->operands;
    const Expr is_faulty = d_.variable(in[0]);
    d_.assign(is_faulty, indicator(in[0] < -1e3 * Expr::read(d_.model.signals.tolerance)));
    // This is |x|, but `abs` would get a zero crossing of its own.
    in[0] = select(is_faulty > 0.0, in[0], copysign(in[0], 1.0));
    return Expr::apply(expr->op, in);
  })(value);
}

Equation Domains::kept_in_domain(Equation equation, const Equation& original) {
  const bool has_switch = !equation.value.is(original.value);
  if (has_switch && original.is_scalar()) as_written_[original.variable()] = original.value;
  if (d_.roles.from_partial[original.variable()] == 0 || original.timing != Timing::Continuous)
    return equation;

  if (has_switch) {
    const Expr total = made_total(equation.value);
    equation.value = select(is_defined(original.value) && is_defined(total), total, original.value);
  }
  const Expr guard = ir::Rewriter([&](const Expr& expr) {
    const auto flag = expr->reads_memory() ? as_written_.find(expr->access.variable) : as_written_.end();
    return flag != as_written_.end() ? flag->second : expr;
  })(original.guard);
  if (!guard.is(original.guard) && original.is_scalar())
    equation.guard = original.guard && (guard || is_defined(equation.value));
  return equation;
}

}  // namespace orrery::passes
