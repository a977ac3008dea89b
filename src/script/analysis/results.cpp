#include "script/analysis/results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "script/expressions/resolver.hpp"
#include "script/statements.hpp"

namespace orrery::script {

using syntax::Expr;

void publish(const char* name, double value, const Context& context) {
  const Expr target{.kind = Expr::Kind::Name, .where = context.where(), .name = name};
  Resolver(context).store(target, Real(value))();
}

void require_results(std::span<const Expr> names, const Context& context) {
  for (const Expr& name : names) {
    if (std::ranges::count(names, name.name, &Expr::name) > 1)
      throw syntax::Error(name.where, fmt::format("'{}' cannot take two results", name.name));
    const Variable variable = context.variable(name.name);
    if (!variable.is_array() || variable.owned || variable.symbol->replicated || variable.symbol->state)
      require_new(name, context);
  }
}

std::span<double> result_array(const Expr& name, std::vector<std::size_t> shape, const Context& context) {
  model::Symbol& array = *context.variable(name.name).symbol;
  if (array.defined() && array.shape == shape) {
    std::ranges::fill(array.elements(), 0.0);
    return array.elements();
  }
  double size = 1;
  for (const std::size_t extent : shape) size *= static_cast<double>(extent);
  auto storage = frontend::Workspace::allocate(std::max(size, 1.0), name.where);
  array.undefine();
  context.session.workspace.declare(array, std::move(shape), std::move(storage), 0, name.where);
  ++context.session.workspace.generation;
  context.session.names_changed();
  return array.elements();
}

std::string describe_saturation(std::span<const syntax::Location> limiters) {
  constexpr std::size_t kListed = 3;
  std::string text;
  for (const syntax::Location& where : limiters.first(std::min(kListed, limiters.size()))) {
    text += fmt::format("A limiter in line {} is saturated, and has opened a loop that passes through it\n",
                        where.line);
  }
  return text;
}

}  // namespace orrery::script
