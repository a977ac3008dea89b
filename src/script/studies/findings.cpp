#include "script/studies/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "script/expressions/resolver.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

std::string name_of(std::string_view function, std::string_view of) {
  return fmt::format("{}({})", function, of);
}

/// The number, from 0, of the element that subscripts choose.
std::size_t element_of(const Expr& name, std::span<const std::size_t> shape,
                       std::span<const double> subscripts) {
  if (subscripts.size() != shape.size()) {
    throw Error(name.where, fmt::format("'{}' needs {} subscript{} here", name.name, shape.size(),
                                        shape.size() == 1 ? "" : "s"));
  }
  std::size_t element = 0;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    const double subscript = model::whole(subscripts[axis]);
    if (!(subscript >= 1 && subscript <= static_cast<double>(shape[axis])))
      throw Error(name.where, fmt::format("'{}' has no subscript {:g}", name.name, subscript));
    element = element * shape[axis] + static_cast<std::size_t>(subscript) - 1;
  }
  return element;
}

}  // namespace

std::size_t chosen_element(const Expr& name, std::span<const std::size_t> shape, const Context& context) {
  std::vector<double> subscripts;
  subscripts.reserve(name.operands.size());
  for (const Expr& subscript : name.operands) subscripts.push_back(context.value(subscript));
  return element_of(name, shape, subscripts);
}

void forget_findings(std::string_view function, Session& session) {
  const std::string start = fmt::format("{}(", function);
  for (const model::Symbol& symbol : session.workspace.symbols()) {
    if (symbol.name.starts_with(start)) session.workspace.symbol(symbol.name).undefine();
  }
}

void keep_finding(std::string_view function, std::string_view of, std::span<const double> values,
                  std::vector<std::size_t> shape, Session& session) {
  model::Symbol& symbol = session.workspace.symbol(name_of(function, of));
  if (shape.empty()) return symbol.set(values[0]);
  symbol.storage = frontend::Workspace::allocate(static_cast<double>(values.size()), {});
  symbol.kind = model::Symbol::Kind::Array;
  symbol.shape = std::move(shape);
  std::ranges::copy(values, symbol.storage->data());
}

void keep_findings(std::string_view function, const Study::Node& node, std::span<const double> values,
                   const Context& context) {
  Session& session = context.session;
  forget_findings(function, session);
  for (const auto& [name, bounds] : node.variables) {
    const model::Symbol& varied = *context.variable(name.name).symbol;
    const bool is_element = name.kind == Expr::Kind::Element;
    const std::size_t count = is_element || varied.replicated || varied.shape.empty() ? 1 : varied.size();
    if (is_element) {
      // The elements that were not varied have none.
      const model::Symbol& found = session.workspace.symbol(name_of(function, varied.name));
      if (!found.defined()) {
        const bool is_per_replica = name.operands.size() < varied.shape.size();
        keep_finding(function, varied.name,
                     std::vector<double>(varied.size() / (is_per_replica ? varied.shape[0] : 1), NAN),
                     {varied.shape.begin() + (is_per_replica ? 1 : 0), varied.shape.end()}, session);
      }
      found.elements()[chosen_element(name, found.shape, context)] = values[0];
    } else {
      keep_finding(function, varied.name, values.first(count),
                   varied.replicated ? std::vector<std::size_t>() : varied.shape, session);
    }
    values = values.subspan(count);
  }
}

std::optional<Real> Resolver::finding(const Expr& call) {
  if (call.name == "sensitivity") {
    throw Error(call.where, "`sensitivity` belongs among the equations",
                fmt::format("write `slope = {}` there, and read slope after the run", to_string(call)));
  }
  if (call.name != "se" && call.name != "main_effect" && call.name != "total_effect") return std::nullopt;
  require_arguments(call, 1);
  const Expr& name = call.operands[0];
  if (name.kind != Expr::Kind::Name && name.kind != Expr::Kind::Element)
    throw Error(name.where, fmt::format("'{}' takes the name of a variable", call.name));
  std::vector<Real> subscripts;
  subscripts.reserve(name.operands.size());
  for (const Expr& subscript : name.operands) subscripts.push_back(real(subscript));
  const model::Symbol& found = session_.workspace.symbol(name_of(call.name, variable(name).symbol->name));
  return Real([&call, &name, &found, subscripts = std::move(subscripts)] {
    if (!found.defined()) {
      throw Error(name.where, fmt::format("'{}' was not among the variables of the last `{}`", name.name,
                                          call.name == "se" ? "fit" : "influence"));
    }
    std::vector<double> chosen;
    chosen.reserve(subscripts.size());
    for (const Real& subscript : subscripts) chosen.push_back(subscript());
    const std::size_t element = element_of(name, found.shape, chosen);
    return found.shape.empty() ? found.value : found.elements()[element];
  });
}

}  // namespace orrery::script
