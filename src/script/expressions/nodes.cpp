// The faults that a node can find as it runs.

#include "script/expressions/nodes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/breakdown.hpp"

namespace orrery::script::node {

void divide_by_zero(const syntax::Expr& quotient) {
  throw runtime::Breakdown(quotient.where, "division by zero",
                           fmt::format("{} is 0 here", to_string(quotient.operands[1])));
}

void check_domain(const frontend::Builtin& builtin, const Arguments<ir::Word>& arguments, double result,
                  const syntax::Expr& call) {
  const auto numbers = std::bit_cast<Arguments<double>>(arguments);
  const std::span given(numbers.data(), builtin.arity);
  // An infinity is an overflow, unless it comes from a pole at zero.
  if (std::ranges::any_of(given, [](double x) { return std::isnan(x); }) ||
      (std::isinf(result) && given[0] != 0))
    return;
  const std::string text = builtin.name == "pow"
                               ? fmt::format("({:g})^{:g}", given[0], given[1])
                               : fmt::format("{}({:g})", builtin.name, fmt::join(given, ", "));
  throw runtime::Breakdown(call.where, fmt::format("{} has no real value", text),
                           builtin.draws ? "a mean or a count cannot be negative, a count is a whole number, "
                                           "and a probability lies between 0 and 1"
                                         : "the argument is outside the function's domain");
}

void Subscripts::out_of_range(const Axis& axis, double subscript) const {
  throw syntax::Error(
      text.operands[&axis - axes.data()].where,
      fmt::format("subscript {} is outside {}", model::whole(subscript), declaration_of(array)),
      fmt::format("this subscript goes from 1 to {}", axis.extent));
}

}  // namespace orrery::script::node
