#include "integrators/series.hpp"

#include <algorithm>

namespace orrery::integrators {
namespace {

using ir::Op;
using ir::Value;
using Terms = Series::Terms;

Value add_product(const Value& a, const Value& b, const Value& sum) {
  return a.is(0.0) || b.is(0.0) ? sum : fma(a, b, sum);
}

/// Adds a[j] b[k - j] for j from `first` to `last`. The middle ones are known soonest, and so come first.
Value convolve(const Terms& a, const Terms& b, std::size_t k, std::size_t first, std::size_t last,
               Value sum = 0.0) {
  std::vector<std::size_t> order;
  for (std::size_t j = first; j <= last; ++j) order.push_back(j);
  std::ranges::stable_sort(order, {}, [k](std::size_t j) { return std::max(j, k - j); });
  for (const std::size_t j : order) sum = add_product(a[j], b[k - j], sum);
  return sum;
}

/// Term k of a square, without the products of the terms before `first`. Each of the others occurs twice.
Value square(const Terms& a, std::size_t k, std::size_t first) {
  const Value half = convolve(a, a, k, first, (k - 1) / 2);
  return add_product(half, 2.0, k % 2 == 0 ? add_product(a[k / 2], a[k / 2], 0.0) : 0.0);
}

Value product(const Terms& a, const Terms& b, std::size_t k, const Value& addend) {
  return a[0].is(b[0]) && a[k].is(b[k]) ? square(a, k, 0) + addend : convolve(a, b, k, 0, k, addend);
}

}  // namespace

std::optional<double> Series::cost_of(Op op, std::span<const char> moving) {
  switch (op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Negate: return 0;
    case Op::Multiply:
    case Op::Fma: return moving[0] != 0 && moving[1] != 0 ? 1 : 0;
    case Op::Divide: return moving[1] != 0 ? 1 : 0;
    case Op::Sqrt: return 0.5;
    case Op::Sin:
    case Op::Cos: return 2;
    // Others have corners or, as exp does, can hide a pulse from all the terms at a distance.
    default: return std::nullopt;
  }
}

const Terms& Series::terms_of(const ir::Expr& expr, std::size_t k) {
  if (expr->kind == ir::Node::Kind::Read) {
    if (const auto moving = variables_.find(expr->access.variable); moving != variables_.end())
      return moving->second;
  }
  Entry& entry = entries_[&expr.node()];
  while (entry.terms.size() <= k) entry.terms.push_back(next_term(expr, entry));
  return entry.terms;
}

Value Series::next_term(const ir::Expr& expr, Entry& entry) {
  const Terms& y = entry.terms;
  const std::size_t k = y.size();
  if (expr->kind != ir::Node::Kind::Apply) return k == 0 ? frame_.evaluate(expr) : 0.0;
  static const Terms kUnused(64);
  const auto operand = [&](std::size_t i) -> const Terms& {
    return i < expr->operands.size() ? terms_of(expr->operands[i], k) : kUnused;
  };
  const Terms& a = operand(0);
  const Terms& b = operand(1);
  const Terms& c = operand(2);
  const Op op = expr->op;
  if (k == 0) return Value::apply(op, a[0], b[0], c[0]);
  const auto rests = [&](const Terms& x) {
    return std::ranges::all_of(std::span(x).subspan(1, k), [](const Value& term) { return term.is(0.0); });
  };
  if (rests(a) && rests(b) && rests(c)) return 0.0;

  switch (op) {
    case Op::Multiply:
    case Op::Fma: return product(a, b, k, c[k]);
    case Op::Divide: return (a[k] - convolve(b, y, k, 1, k)) * (1.0 / b[0]);
    // The root of 0 is taken to stay there. If it does not, the check at the end of the step notices.
    case Op::Sqrt: return (a[k] - square(y, k, 1)) * select(y[0] > 0.0, 0.5 / y[0], 0.0);
    case Op::Sin:
    case Op::Cos: {
      if (k == 1) {
        entry.companion = {op == Op::Sin ? cos(a[0]) : sin(a[0])};
        entry.slope = {0.0};
      }
      const auto order = static_cast<double>(k);
      entry.slope.push_back(add_product(order, a[k], 0.0));
      const double factor = (op == Op::Sin ? 1 : -1) / order;
      entry.companion.push_back(convolve(entry.slope, y, k, 1, k) * -factor);
      return convolve(entry.slope, entry.companion, k, 1, k) * factor;
    }
    default: return Value::apply(op, a[k], b[k]);
  }
}

}  // namespace orrery::integrators
