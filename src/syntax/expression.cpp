#include "syntax/expression.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "syntax/operators.hpp"

namespace orrery::syntax {
namespace {

using Kind = Expr::Kind;

const BinaryOperator* operator_of(const Expr& expr) {
  const auto* found = std::ranges::find(kBinaryOperators, expr.kind, &BinaryOperator::kind);
  return found != kBinaryOperators.end() ? found : nullptr;
}

Precedence precedence_of(const Expr& expr) {
  if (expr.kind == Kind::Negate) return Precedence::Sum;
  if (expr.kind == Kind::Not) return Precedence::Not;
  const BinaryOperator* binary = operator_of(expr);
  return binary != nullptr ? binary->precedence : Precedence::Primary;
}

void print(std::string& out, const Expr& expr, Precedence context);

void print_list(std::string& out, const Expr& expr, char open, char close) {
  out += expr.name;
  out += open;
  for (const Expr& operand : expr.operands) {
    if (&operand != expr.operands.data()) out += ", ";
    print(out, operand, Precedence::Or);
  }
  out += close;
}

void print_binary(std::string& out, const Expr& expr, const BinaryOperator& binary) {
  const Precedence level = binary.precedence;
  const bool groups_right = level == Precedence::Power;
  // Before a digit, `&` would start an octal number.
  const std::string_view space = level < Precedence::Product || expr.kind == Kind::Meet ? " " : "";
  print(out, expr.operands[0], groups_right ? tighter(level) : level);
  out.append(space).append(binary.spelling).append(space);
  print(out, expr.operands[1], groups_right ? level : tighter(level));
}

void print(std::string& out, const Expr& expr, Precedence context) {
  const bool bracketed = expr.parenthesized || precedence_of(expr) < context;
  if (bracketed) out += '(';
  switch (expr.kind) {
    case Kind::Number: out += expr.name.empty() ? fmt::format("{}", expr.number) : expr.name; break;
    case Kind::Name: out += expr.name; break;
    case Kind::Row: out.append(expr.name).append("#"); break;
    case Kind::Transpose: out.append(expr.name).append("%"); break;
    case Kind::Call: print_list(out, expr, '(', ')'); break;
    case Kind::Shift: print_list(out, expr, '{', '}'); break;
    case Kind::Element:
    case Kind::Complex: print_list(out, expr, '[', ']'); break;
    case Kind::Negate: print(out += '-', expr.operands[0], Precedence::Product); break;
    case Kind::Not: print(out += "not ", expr.operands[0], Precedence::Not); break;
    default: print_binary(out, expr, *operator_of(expr));
  }
  if (bracketed) out += ')';
}

}  // namespace

std::string to_string(const Expr& expr) {
  std::string out;
  print(out, expr, Precedence::Or);
  return out;
}

std::string to_equation(const Expr& difference) {
  return to_string(difference.operands[0]) + " = " + to_string(difference.operands[1]);
}

}  // namespace orrery::syntax
