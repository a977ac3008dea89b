// `rateOf(x)` becomes a name for the right side of x's differential equation.

#include <fmt/core.h>

#include <utility>

#include "sbml/translation.hpp"

namespace orrery::sbml {
namespace {

Expr rate_of(const Expr& argument, Place place, Translation& t) {
  if (t.system.find(argument) == nullptr)
    throw Refusal{place, fmt::format("rateOf needs the id of a variable, not '{}'", to_string(argument))};
  Variable& x = t.system[argument.name];
  if (!x.amount.empty()) {
    // The quotient rule, for amount/size.
    const Expr size = named(x.compartment);
    if (!t.system[size.name].rate && t.system.moves(size)) {
      throw Refusal{place, fmt::format("rateOf('{}') is not supported, as an assignment rule or an algebraic "
                                       "rule determines the size of its compartment '{}'",
                                       x.name, size.name)};
    }
    const Expr growth = rate_of(size, place, t);
    const Expr dilution = is_number(growth, 0) ? growth : argument * growth;
    return (rate_of(named(x.amount), place, t) - dilution) / size;
  }
  if (!x.rate && !t.system.moves(argument)) return number(0);
  if (!x.rate) {
    throw Refusal{place,
                  fmt::format("rateOf('{}') is not supported, as an assignment rule, an algebraic rule or a "
                              "fast reaction determines it",
                              x.name)};
  }
  if (const Variable* known = t.system.find(*x.rate); known != nullptr && known->role == Variable::Role::Rate)
    return *x.rate;
  Variable& rate = t.add_helper(x, "rate", "");
  rate.role = Variable::Role::Rate;
  rate.formula = std::exchange(*x.rate, named(rate.name));
  return named(rate.name);
}

}  // namespace

void resolve_rates(Translation& t) {
  // Naming a rate moves its expression, so all are named before any is rewritten.
  std::vector<std::pair<Expr, Place>> arguments;
  t.system.for_each_expression([&](Expr& expr, Place place) {
    rewrite(expr, [&](const Expr& part) {
      if (is_call(part, kRateOf)) arguments.emplace_back(part.operands[0], place);
    });
  });
  for (const auto& [argument, place] : arguments) rate_of(argument, place, t);
  t.system.for_each_expression([&](Expr& expr, Place place) {
    rewrite(expr, [&](Expr& part) {
      if (is_call(part, kRateOf)) part = rate_of(part.operands[0], place, t);
    });
  });
}

}  // namespace orrery::sbml
