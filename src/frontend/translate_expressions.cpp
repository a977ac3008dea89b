// Operators, and the shapes of their operands.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/missing.hpp"
#include "frontend/translator.hpp"
#include "model/formulas.hpp"

namespace orrery::frontend {
namespace {

using syntax::Error;
using Kind = syntax::Expr::Kind;
using Node = ir::Node;

bool is_product(const Expr& expr) { return expr->kind == Node::Kind::Apply && expr->op == ir::Op::Multiply; }

bool is_weighted(const Expr& product) {
  return product->operands[0].number() || product->operands[1].number();
}

/// The operands of a chain such as a*b/c, each with the node that joins it to those before.
std::vector<std::pair<const syntax::Expr*, const syntax::Expr*>> chain(const syntax::Expr& expr,
                                                                       std::initializer_list<Kind> kinds) {
  std::vector<std::pair<const syntax::Expr*, const syntax::Expr*>> links;
  const syntax::Expr* left = &expr;
  while (std::ranges::count(kinds, left->kind) > 0 && (left == &expr || !left->parenthesized)) {
    links.emplace_back(&left->operands[1], left);
    left = left->operands.data();
  }
  links.emplace_back(left, nullptr);
  std::ranges::reverse(links);
  return links;
}

/// A power whose exponent is a modest number of quarters.
std::optional<Expr> by_products_and_roots(const Expr& x, double exponent) {
  const double whole = std::floor(std::abs(exponent));
  const double quarters = 4 * (std::abs(exponent) - whole);
  std::optional<Expr> product = model::formulas::multiplied_out(x, whole);
  if ((!product && whole != 0) || quarters != std::floor(quarters)) return std::nullopt;
  const Expr root = sqrt(x);
  if (quarters >= 2) product = product ? *product * root : root;
  if (quarters == 1 || quarters == 3) product = product ? *product * sqrt(root) : sqrt(root);
  return product && exponent < 0 ? 1.0 / *product : product;
}

}  // namespace

/// Fuses a product into the sum, unless both sides are alike: a*b - b*a must stay exactly 0.
Expr Translator::fused_sum(const Expr& a, const Expr& b, bool subtract) {
  const auto signed_b = [&](const Expr& value) { return subtract ? -value : value; };
  if (is_product(a) && is_product(b) && is_weighted(a) == is_weighted(b)) return subtract ? a - b : a + b;
  if (is_product(b)) return fma(signed_b(b->operands[0]), b->operands[1], a);
  if (is_product(a)) return fma(a->operands[0], a->operands[1], signed_b(b));
  return subtract ? a - b : a + b;
}

Operand Translator::common_shape(std::span<const Operand> operands, syntax::Location where) {
  Operand shape;
  for (const Operand& operand : operands) {
    if (shape.rank == 0) shape = operand;
    if (operand.rank == 0 || (operand.rank == shape.rank && operand.extents == shape.extents)) continue;
    throw Error(where, fmt::format("cannot combine {} with {}", shape.describe(), operand.describe()));
  }
  return shape;
}

Expr Translator::truth_of(const Expr& value) {
  const bool is_indicator = value->kind == Node::Kind::Apply && value->op == ir::Op::Select &&
                            value->operands[1].number() == 1 && value->operands[2].number() == 0;
  return is_indicator ? value->operands[0] : value > 0.0;
}

Expr Translator::scalar(const syntax::Expr& expr) {
  const Operand result = operand(expr);
  if (result.rank == 0) return result.value;
  throw Error(expr.where,
              fmt::format("'{}' is {}, but a number is needed here", to_string(expr), result.describe()),
              "give a subscript, or use a Vector, DOT or MATRIX statement");
}

Operand Translator::untapped(const syntax::Expr& expr) {
  switch (expr.kind) {
    case Kind::Number: return {expr.number};
    case Kind::Name: return named(expr);
    case Kind::Call: return call(expr);
    case Kind::Element: return subscripted(expr);
    case Kind::Shift: return shifted(expr);
    case Kind::Row: return pattern_row(expr);
    case Kind::Complex: throw Error(expr.where, "complex numbers belong in the script");
    case Kind::Transpose: {
      const Operand matrix = matrix_named(expr);
      return {with_axes_swapped(matrix.value), 2, {matrix.extents[1], matrix.extents[0]}};
    }
    case Kind::Negate:
    case Kind::Not: {
      const Operand inner = operand(expr.operands[0]);
      return inner.with(expr.kind == Kind::Negate ? -inner.value : indicator(!truth_of(inner.value)));
    }
    case Kind::Add:
    case Kind::Subtract: return sum(expr);
    case Kind::Multiply:
    case Kind::Divide:
    case Kind::Meet: return product(expr);
    case Kind::Power: return power(expr);
    default: return comparison(expr);
  }
}

Operand Translator::sum(const syntax::Expr& expr) {
  Operand total;
  for (const auto& [term, joint] : chain(expr, {Kind::Add, Kind::Subtract})) {
    const Operand next = operand(*term);
    total = joint == nullptr ? next
                             : common_shape(std::array{total, next}, joint->where)
                                   .with(fused_sum(total.value, next.value, joint->kind == Kind::Subtract));
  }
  return total;
}

Operand Translator::matrix_times_vector(const Operand& matrix, const Operand& vector,
                                        syntax::Location where) {
  const auto [rows, columns] = matrix.extents;
  if (columns != vector.extents[0]) {
    throw Error(where, fmt::format("cannot multiply {} by {}", matrix.describe(), vector.describe()),
                rows == vector.extents[0] ? "write A%*x to use the transpose"
                                          : "the vector needs an element for each column");
  }
  const Expr factor = (vector.value->kind == Node::Kind::Read ? vector : stored(vector)).value;
  return reduce(ir::Op::Add, {with_axes_swapped(matrix.value) * factor, 2, {columns, rows}});
}

Operand Translator::as_row(const Operand& vector) {
  const bool is_plain = vector.value->kind == Node::Kind::Read && !vector.value->access.is_shifted();
  return {with_axes_swapped((is_plain ? vector : stored(vector)).value), 1, vector.extents};
}

Operand Translator::product(const syntax::Expr& expr) {
  auto links = chain(expr, {Kind::Multiply, Kind::Divide, Kind::Meet});
  std::vector<Operand> factors;
  factors.reserve(links.size());
  for (const auto& [factor, joint] : links) factors.push_back(operand(*factor));

  for (std::size_t i = factors.size() - 1; i > 0; --i) {
    const syntax::Expr& joint = *links[i].second;
    Operand& left = factors[i - 1];
    Operand& right = factors[i];
    if (right.rank != 1 || joint.kind == Kind::Divide) continue;
    if (products_ == Products::Outer && left.rank == 1) {
      const std::array extents = {left.extents[0], right.extents[0]};
      left = {left.value, 2, extents};
      right = {as_row(right).value, 2, extents};
      if (joint.kind != Kind::Meet) continue;
      left.value = min(left.value, right.value);
    } else if (left.rank == 2 && joint.kind == Kind::Multiply && products_ == Products::Inner) {
      left = matrix_times_vector(left, right, joint.where);
    } else {
      continue;
    }
    factors.erase(factors.begin() + static_cast<std::ptrdiff_t>(i));
    links.erase(links.begin() + static_cast<std::ptrdiff_t>(i));
  }

  Operand total = factors[0];
  for (std::size_t i = 1; i < factors.size(); ++i) {
    const Kind kind = links[i].second->kind;
    const ir::Op op = kind == Kind::Multiply ? ir::Op::Multiply : ir::Op::Divide;
    total = common_shape(std::array{total, factors[i]}, links[i].second->where)
                .with(Expr::apply(kind == Kind::Meet ? ir::Op::Min : op, {total.value, factors[i].value}));
  }
  return total;
}

Operand Translator::power(const syntax::Expr& expr) {
  const std::array operands = {operand(expr.operands[0]), operand(expr.operands[1])};
  const Operand shape = common_shape(operands, expr.where);
  const Expr& x = operands[0].value;
  const double exponent = operands[1].value.number().value_or(0);
  if (const std::optional<Expr> product = by_products_and_roots(x, exponent)) return shape.with(*product);
  const Expr power = pow(x, operands[1].value);
  const bool has_gaps = workspace_.has_missing && flattener_ == nullptr &&
                        (section_.timing == Timing::Discrete || model_.states.empty());
  return shape.with(has_gaps ? unless_missing<Expr>(std::array{x, operands[1].value}, power) : power);
}

Operand Translator::comparison(const syntax::Expr& expr) {
  const std::array operands = {operand(expr.operands[0]), operand(expr.operands[1])};
  const Expr& a = operands[0].value;
  const Expr& b = operands[1].value;
  const Expr condition = [&] {
    if (const std::optional<Expr> holds = model::formulas::compared(expr.kind, a, b)) return *holds;
    return expr.kind == Kind::And ? truth_of(a) && truth_of(b) : truth_of(a) || truth_of(b);
  }();
  return common_shape(operands, expr.where).with(indicator(condition));
}

}  // namespace orrery::frontend
