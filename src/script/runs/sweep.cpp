#include "script/runs/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ensemble/replication.hpp"
#include "script/expressions/export.hpp"
#include "script/expressions/resolver.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

bool mentions_replicas(const Expr& expr, const Context& context) {
  if (expr.kind == Expr::Kind::Name) return context.variable(expr.name).symbol->replicated;
  return std::ranges::any_of(expr.operands,
                             [&](const Expr& part) { return mentions_replicas(part, context); });
}

/// Unlike `k` or `exp(k)`, a statistic such as `mean(k)` has one value.
bool varies(const Expr& expr, const Context& context) {
  if (expr.kind == Expr::Kind::Name) return mentions_replicas(expr, context);
  if (std::ranges::none_of(expr.operands, [&](const Expr& part) { return varies(part, context); }))
    return false;
  if (expr.kind != Expr::Kind::Call) return true;
  try {
    Resolver(context).real(expr);
    return false;
  } catch (const Error&) {
    return true;
  }
}

void spread(const Expr& target, std::span<const double> values, const Context& context) {
  frontend::Workspace& workspace = context.session.workspace;
  const Variable variable = context.variable(target.name);
  model::Symbol& symbol = *variable.symbol;
  if (workspace.replicas == 0)
    ensemble::set_replicas(values.size(), workspace, context.session.simulator.share().ranks(), target.where);
  if (variable.owned || frontend::Workspace::is_system(symbol.name) ||
      symbol.shape.size() != (symbol.replicated ? 1 : 0) || values.size() != workspace.replicas) {
    throw Error(target.where,
                fmt::format("'{}' cannot take a value for each replica of the sweep", target.name),
                "run the program once for each value instead");
  }
  if (!symbol.replicated) {
    symbol.storage = context.session.simulator.share().allocate(1, target.where);
    symbol.kind = model::Symbol::Kind::Array;
    symbol.shape = {values.size()};
    symbol.replicated = true;
    context.session.names_changed();
    ++workspace.generation;
  }
  std::ranges::transform(values, symbol.elements().begin(), [&](double x) { return variable.convert(x); });
}

}  // namespace

void check_sweep(const Options& options) {
  for (const auto& [name, values] : options.sweep) {
    const auto& [first_name, first] = *options.sweep.begin();
    if (values.empty()) throw Error({}, fmt::format("the sweep of '{}' has no values", name));
    if (frontend::Workspace::is_system(name)) {
      throw Error({}, fmt::format("cannot sweep '{}', which all replicas share", name),
                  "run the program once for each value instead");
    }
    if (values.size() != first.size()) {
      throw Error({},
                  fmt::format("the sweep has {} values of '{}', but {} of '{}'", first.size(), first_name,
                              values.size(), name),
                  "each replica takes one value of each");
    }
  }
}

void check_replicas(std::size_t count, const Context& context) {
  const auto& sweep = context.session.options.sweep;
  if (sweep.empty() || count == sweep.begin()->second.size()) return;
  throw Error(context.where(),
              fmt::format("this asks for {} replicas, but the sweep has {} values", count,
                          sweep.begin()->second.size()),
              "give one value for each replica");
}

Action store_override(const Expr& target, Override& forced, const Context& context) {
  const auto& sweep = context.session.options.sweep;
  const auto swept = sweep.find(target.name);
  const Action store =
      swept == sweep.end()
          ? Resolver(context).store(target, Real(&forced.value))
          : Action([&target, &values = swept->second, context] { spread(target, values, context); });
  return [&target, &forced, store] {
    forced.target = &target;
    store();
  };
}

Action resolve_assignment(const syntax::command::Assign& node, const Context& context) {
  try {
    return Resolver(context).assign(node.target, node.value);
  } catch (const Error&) {
    // Statistics and single elements have resolved by now. What is left has no one value.
    if (context.session.options.sweep.empty() || node.target.kind != Expr::Kind::Name ||
        !mentions_replicas(node.value, context))
      throw;
  }
  return [&node, context, value = Export(node.value, context.session, context.frame.scope)] {
    spread(node.target, value.elements().span(), context);
  };
}

bool varies_in_sweep(const syntax::Solve& solve, const Context& context) {
  const auto is_varied = [&](const Expr& expr) { return varies(expr, context); };
  return !context.session.options.sweep.empty() &&
         (std::ranges::any_of(solve.residuals, is_varied) ||
          std::ranges::any_of(solve.unknowns, is_varied, &syntax::Solve::Unknown::name));
}

}  // namespace orrery::script
