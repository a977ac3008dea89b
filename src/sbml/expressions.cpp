#include "sbml/expressions.hpp"

#include <algorithm>
#include <utility>

#include "syntax/operators.hpp"

namespace orrery::sbml {

using Kind = Expr::Kind;

bool is_comparison(Kind kind) {
  const auto* found = std::ranges::find(syntax::kBinaryOperators, kind, &syntax::BinaryOperator::kind);
  return found != syntax::kBinaryOperators.end() && found->precedence == syntax::Precedence::Comparison;
}

Expr number(double value) { return value < 0 ? -number(-value) : Expr{.number = value + 0.0}; }

Expr named(std::string name) { return {.kind = Kind::Name, .name = std::move(name)}; }

Expr call(std::string function, std::vector<Expr> arguments) {
  return {.kind = Kind::Call, .name = std::move(function), .operands = std::move(arguments)};
}

Expr operation(Kind kind, Expr operand) {
  Expr result{.kind = kind};
  result.operands.push_back(std::move(operand));
  return result;
}

Expr operation(Kind kind, Expr left, Expr right) {
  if (is_comparison(kind) && is_comparison(left.kind)) left.parenthesized = true;  // They do not chain
  Expr result = operation(kind, std::move(left));
  result.operands.push_back(std::move(right));
  return result;
}

Expr choice(Expr condition, Expr if_false, Expr if_true) {
  Expr result = call("comp", {});
  for (Expr* argument : {&condition, &if_false, &if_true}) result.operands.push_back(std::move(*argument));
  return result;
}

Expr sum_of(std::vector<Expr> terms) {
  constexpr std::size_t kGroup = 1000;
  Expr total = number(0);
  Expr group = number(0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    group = std::move(group) + std::move(terms[i]);
    if ((i + 1) % kGroup != 0 && i + 1 < terms.size()) continue;
    group.parenthesized = group.parenthesized || i >= kGroup;
    total = std::move(total) + std::exchange(group, number(0));
  }
  return total;
}

Expr operator-(Expr operand) {
  if (operand.kind == Kind::Negate) return std::move(operand.operands[0]);
  return is_number(operand, 0) ? std::move(operand) : operation(Kind::Negate, std::move(operand));
}

Expr operator+(Expr left, Expr right) {
  if (is_number(left, 0)) return right;
  if (is_number(right, 0)) return left;
  if (right.kind == Kind::Negate) return operation(Kind::Subtract, std::move(left), -std::move(right));
  return operation(Kind::Add, std::move(left), std::move(right));
}

Expr operator-(Expr left, Expr right) { return std::move(left) + -std::move(right); }

/// The signs come to the front, where they need no brackets.
Expr operator*(Expr left, Expr right) {
  if (left.kind == Kind::Negate) return -(-std::move(left) * std::move(right));
  if (right.kind == Kind::Negate) return -(std::move(left) * -std::move(right));
  if (is_number(left, 1)) return right;
  if (is_number(right, 1)) return left;
  return operation(Kind::Multiply, std::move(left), std::move(right));
}

Expr operator/(Expr left, Expr right) {
  if (right.kind == Kind::Negate) return -(std::move(left) / -std::move(right));
  if (left.kind == Kind::Negate) return -(-std::move(left) / std::move(right));
  return is_number(right, 1) ? std::move(left) : operation(Kind::Divide, std::move(left), std::move(right));
}

bool contains(const Expr& expr, const std::function<bool(const Expr&)>& matches) {
  return matches(expr) ||
         std::ranges::any_of(expr.operands, [&](const Expr& operand) { return contains(operand, matches); });
}

void for_each_name(const Expr& expr, const std::function<void(const std::string&)>& action) {
  if (expr.kind == Kind::Name) action(expr.name);
  for (const Expr& operand : expr.operands) for_each_name(operand, action);
}

void rewrite(Expr& expr, const std::function<void(Expr&)>& change) {
  for (Expr& operand : expr.operands) rewrite(operand, change);
  change(expr);
}

}  // namespace orrery::sbml
