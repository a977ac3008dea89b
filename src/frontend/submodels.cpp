#include "frontend/submodels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/expansion.hpp"

namespace orrery::frontend {
namespace {

using syntax::Error;
using syntax::Expr;
using syntax::Statement;

constexpr std::size_t kMostStatements = 1'000'000;
constexpr std::size_t kDeepestInvocation = 100;

struct ExpressionFinder {
  const std::function<void(Expr&)>& visitor;

  void operator()(Expr& expr) const { visitor(expr); }
  void operator()(std::optional<Expr>& expr) const {
    if (expr) visitor(*expr);
  }
  void operator()(Statement& statement) const { std::visit(*this, statement.node); }
  template <class T>
  void operator()(std::vector<T>& list) const {
    std::ranges::for_each(list, *this);
  }
  template <class... Parts>
  void all(Parts&... parts) const {
    ((*this)(parts), ...);
  }

  void operator()(syntax::Assignment& s) const { all(s.target, s.value, s.mask, s.limits); }
  void operator()(syntax::MultipleAssignment& s) const { all(s.targets, s.call); }
  void operator()(syntax::Guard& s) const { all(s.argument); }
  void operator()(syntax::Term& s) const { all(s.condition); }
  void operator()(syntax::Output& s) const { all(s.items, s.channel); }
  void operator()(syntax::Show& s) const { all(s.array, s.columns); }
  void operator()(syntax::Store& s) const { all(s.array, s.value); }
  void operator()(syntax::Get& s) const { all(s.target, s.array); }
  void operator()(syntax::Delay& s) const { all(s.target, s.ring, s.input, s.time); }
  void operator()(syntax::TrackHold& s) const { all(s.target, s.held, s.control, s.input); }
  void operator()(syntax::Learn& s) const { all(s.output, s.weights, s.input, s.parameters); }
  void operator()(syntax::Invoke& s) const { all(s.arguments); }
  void operator()(syntax::When& s) const {
    all(s.condition, s.body);
    if (s.wait) all(s.wait->delay, s.wait->priority, s.wait->captures);
  }
  void operator()(syntax::When::Capture& capture) const { all(capture.value); }
  void operator()(syntax::Every& s) const { all(s.period, s.from, s.body); }
  void operator()(syntax::At& s) const { all(s.times, s.condition, s.body); }
  void operator()(syntax::Loop& s) const { all(s.variable, s.first, s.last, s.step, s.body); }
  void operator()(syntax::Solve& s) const { all(s.unknowns, s.residuals, s.definitions); }
  void operator()(syntax::Solve::Unknown& unknown) const { all(unknown.name, unknown.start); }
  void operator()(syntax::Invalid& /*statement*/) const {}
};

/// Arguments are passed by name.
void substitute(Expr& expr, const syntax::Submodel& submodel, const syntax::Invoke& invoke,
                Expansion& expansion, int depth = 0) {
  expansion.add({.operations = 1}, expr.where);
  for (Expr& operand : expr.operands) substitute(operand, submodel, invoke, expansion, depth + 1);
  const auto parameter = std::ranges::find(submodel.parameters, expr.name);
  if (parameter == submodel.parameters.end() || expr.kind == Expr::Kind::Call) return;
  const Expr& argument = invoke.arguments[parameter - submodel.parameters.begin()];
  if (argument.kind == Expr::Kind::Name) {
    expr.name = argument.name;
  } else if (expr.kind == Expr::Kind::Name) {
    const Extent extent = extent_of(argument);
    expansion.add({extent.operations, depth + extent.height}, argument.where);
    expr = argument;
    expr.parenthesized = true;
  } else {
    throw Error(argument.where,
                fmt::format("'{}' uses this argument as an array, so it must be a name", submodel.name));
  }
}

class Expander {
 public:
  explicit Expander(const Workspace& workspace) : workspace_(workspace) {}

  void expand(Statement statement, std::vector<Statement>& expanded) {
    if (++statements_ > kMostStatements) {
      throw Error(statement.where,
                  fmt::format("submodels expand past the limit of {} statements", kMostStatements));
    }
    if (const auto* invoke = std::get_if<syntax::Invoke>(&statement.node))
      return inline_body(*invoke, statement.where, expanded);
    if (auto* body = body_of(statement)) *body = expand_all(*body);
    expanded.push_back(std::move(statement));
  }

  std::vector<Statement> expand_all(std::span<const Statement> statements) {
    std::vector<Statement> expanded;
    for (const Statement& statement : statements) expand(statement, expanded);
    return expanded;
  }

 private:
  [[nodiscard]] const syntax::Submodel& find(const std::string& name, syntax::Location where) const {
    if (const auto found = workspace_.submodels.find(name); found != workspace_.submodels.end())
      return *found->second;
    std::vector<std::string> names;
    names.reserve(workspace_.submodels.size());
    for (const auto& [other, submodel] : workspace_.submodels) names.push_back(other);
    throw Error(where, fmt::format("there is no SUBMODEL '{}'", name), syntax::suggest(name, names));
  }

  void inline_body(const syntax::Invoke& invoke, syntax::Location where, std::vector<Statement>& expanded) {
    const syntax::Submodel& submodel = find(invoke.name, where);
    if (invoke.arguments.size() != submodel.parameters.size()) {
      throw Error(where, fmt::format("'{}' takes {} arguments, not {}", invoke.name,
                                     submodel.parameters.size(), invoke.arguments.size()));
    }
    if (std::ranges::count(open_, &submodel) > 0)
      throw Error(where, fmt::format("'{}' invokes itself", invoke.name));
    if (open_.size() >= kDeepestInvocation)
      throw Error(where, fmt::format("submodels nest past the limit of {}", kDeepestInvocation));
    open_.push_back(&submodel);
    for (Statement statement : submodel.body) {
      for_each_expression(statement, [&](Expr& expr) { substitute(expr, submodel, invoke, expansion_); });
      expand(std::move(statement), expanded);
    }
    open_.pop_back();
  }

  const Workspace& workspace_;
  std::vector<const syntax::Submodel*> open_;
  std::size_t statements_ = 0;
  Expansion expansion_;
};

}  // namespace

void for_each_expression(const Statement& statement, const std::function<void(const Expr&)>& visitor) {
  // The visitor cannot change what it is given.
  for_each_expression(const_cast<Statement&>(statement), std::function<void(Expr&)>(visitor));
}

void for_each_expression(Statement& statement, const std::function<void(Expr&)>& visitor) {
  ExpressionFinder{visitor}(statement);
}

std::vector<Statement> expand_submodels(std::span<const Statement> statements, const Workspace& workspace) {
  return Expander(workspace).expand_all(statements);
}

}  // namespace orrery::frontend
