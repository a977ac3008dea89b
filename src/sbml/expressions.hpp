#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "syntax/expression.hpp"

/// Builds expressions of Orrery's language. The operators leave out terms of 0 and factors of 1.
namespace orrery::sbml {

using syntax::Expr;

Expr number(double value);
Expr named(std::string name);
Expr call(std::string function, std::vector<Expr> arguments);
Expr operation(Expr::Kind kind, Expr operand);
Expr operation(Expr::Kind kind, Expr left, Expr right);
Expr choice(Expr condition, Expr if_false, Expr if_true);
/// Very many terms are bracketed in groups, to keep within the limit on one sum.
Expr sum_of(std::vector<Expr> terms);

Expr operator-(Expr operand);
Expr operator+(Expr left, Expr right);
Expr operator-(Expr left, Expr right);
Expr operator*(Expr left, Expr right);
Expr operator/(Expr left, Expr right);

bool is_comparison(Expr::Kind kind);
inline bool is_number(const Expr& expr, double value) {
  return expr.kind == Expr::Kind::Number && expr.number == value;
}
inline bool is_time(const Expr& expr) { return expr.kind == Expr::Kind::Name && expr.name == "t"; }
inline bool is_call(const Expr& expr, std::string_view function) {
  return expr.kind == Expr::Kind::Call && expr.name == function;
}

/// Whether it, or any part of it, matches.
bool contains(const Expr& expr, const std::function<bool(const Expr&)>& matches);
void for_each_name(const Expr& expr, const std::function<void(const std::string&)>& action);
/// Lets `change` alter each part in place, the innermost first.
void rewrite(Expr& expr, const std::function<void(Expr&)>& change);

}  // namespace orrery::sbml
