#include "model/model.hpp"

#include <fmt/core.h>

namespace orrery::model {

int Model::add(Variable variable) {
  variables.push_back(std::move(variable));
  return static_cast<int>(variables.size()) - 1;
}

int Model::add(const std::string& purpose, Variable::Lifetime lifetime, std::size_t size) {
  return add({.name = fmt::format("{}#{}", purpose, purposes[purpose]++),
              .where = where,
              .size = size,
              .lifetime = lifetime});
}

Expr Model::whole(int variable) const {
  return Expr::read({.variable = variable, .strides = {variables[variable].size > 0 ? 1 : 0, 0}});
}

void Model::rewrite(ir::Rewriter rewriter) {
  for (Equation& equation : equations) equation.rewrite(rewriter);
  for (Output& output : outputs) {
    for (Expr& item : output.items) item = rewriter(item);
  }
}

std::string to_string(const Model& model) {
  constexpr std::array kTimings = {"continuous", "latched", "once",    "discrete",
                                   "review",     "start",   "arrival", "departure"};
  const auto name = [&](int variable) { return model.variables[variable].name; };
  std::string text;
  for (const State& state : model.states)
    text += fmt::format("{:12}d/dt {} = {}\n", "state", name(state.variable), name(state.rate));
  for (const Equation& equation : model.equations)
    text += fmt::format("{:12}{}\n", kTimings[static_cast<int>(equation.timing)], to_string(equation, name));
  for (const auto& [value, lower, upper] : model.zero_crossings)
    text += fmt::format("{:12}{} <= {} <= {}\n", "crossing", name(lower), name(value), name(upper));
  return text;
}

Equation equation(const Expr& target, const Expr& value, std::size_t size, Equation::Timing timing,
                  const Expr& guard) {
  Equation result;
  result.target = target;
  result.value = value;
  result.guard = guard;
  result.extents[0] = std::max<std::int64_t>(1, static_cast<std::int64_t>(size));
  result.timing = timing;
  return result;
}

}  // namespace orrery::model
