// `sensitivity(x, NAME)`, which the passes differentiate once the model has its modes.

#include <fmt/core.h>

#include "frontend/translator.hpp"

namespace orrery::frontend {

using syntax::Error;

Operand Translator::sensitivity(const syntax::Expr& expr) {
  if (flattener_ != nullptr) {
    throw Error(expr.where, "`sensitivity` cannot stand in a block, or in the call of one",
                "assign it to a variable of the segment first");
  }
  const std::vector<Operand> operands = arguments_of(expr, 2, 2);
  const syntax::Expr& name = expr.operands[1];
  const Expr& parameter = operands[1].value;
  const bool is_variable =
      parameter->kind == ir::Node::Kind::Read && model_.variables[parameter->access.variable].is_named();
  if (!is_variable || operands[1].rank > 0 || Workspace::is_system(name.name)) {
    throw Error(name.where, fmt::format("there is no sensitivity by {}", to_string(name)),
                "name one parameter, state or element, such as k or x[2]");
  }
  if (!parameter->operands.empty() && may_change(parameter->operands[0]))
    throw Error(name.where, "the subscripts of a sensitivity's parameter cannot change during a run");

  Operand result = stored(operands[0]);
  const int variable = result.value->access.variable;
  model_.variables[variable].per_lane = options_.replicated;
  model_.sensitivities.push_back({variable, parameter, to_string(name), expr.where});
  return result;
}

}  // namespace orrery::frontend
