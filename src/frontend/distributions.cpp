#include "frontend/distributions.hpp"

#include <numbers>

namespace orrery::frontend {

syntax::Expr as_moment(const syntax::Expr& call) {
  using syntax::Expr;
  using enum Expr::Kind;
  if (call.operands.size() != 3) {
    throw syntax::Error(call.where, "in a segment, " + call.name + " takes 3 arguments",
                        "write histogram(x, low, high) or density(x, at, width)");
  }
  const auto number = [&](double value) { return Expr{.where = call.where, .number = value}; };
  const auto join = [&](const Expr& left, Expr::Kind kind, const Expr& right) {
    return Expr{.kind = kind, .where = call.where, .operands = {left, right}, .parenthesized = true};
  };
  const auto apply = [&](const char* name, const Expr& argument) {
    return Expr{.kind = Call, .where = call.where, .name = name, .operands = {argument}};
  };
  const Expr& x = call.operands[0];
  if (call.name == "histogram") {
    return apply("sum", join(join(x, GreaterEqual, call.operands[1]), And, join(x, Less, call.operands[2])));
  }
  const Expr& width = call.operands[2];
  const Expr z = join(join(x, Subtract, call.operands[1]), Divide, width);
  const Expr window = apply("exp", join(number(-0.5), Multiply, join(z, Power, number(2))));
  const Expr height = join(number(std::numbers::inv_sqrtpi / std::numbers::sqrt2), Divide, width);
  return join(height, Multiply, apply("mean", window));
}

}  // namespace orrery::frontend
