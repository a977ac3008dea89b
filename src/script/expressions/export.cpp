#include "script/expressions/export.hpp"

#include <fmt/core.h>

#include "frontend/submodels.hpp"

namespace orrery::script {

Export::Export(const syntax::Statement& assignment, Session& session, const Scope& scope)
    : session_(session) {
  adopt(&assignment, assignment, scope);
}

Export::Export(const syntax::Expr& expression, Session& session, const Scope& scope) : session_(session) {
  adopt(&expression, {expression.where, syntax::Assignment{.value = expression}}, scope);
}

/// The simulator knows a tree by its address, so each renaming is made once and kept.
void Export::adopt(const void* origin, syntax::Statement statement, const Scope& scope) {
  std::string signature;
  frontend::for_each_expression(statement, [&](syntax::Expr& expr) { rename(expr, scope, signature); });
  statement_ = &session_.renamed.try_emplace({origin, signature}, std::move(statement)).first->second;
}

void Export::rename(syntax::Expr& expr, const Scope& scope, std::string& signature) {
  for (syntax::Expr& operand : expr.operands) rename(operand, scope, signature);
  may_interpolate_ =
      may_interpolate_ || (expr.kind == syntax::Expr::Kind::Call &&
                           (expr.name == "interp" || session_.workspace.functions.contains(expr.name)));
  if (expr.name.empty() || expr.kind == syntax::Expr::Kind::Number || expr.kind == syntax::Expr::Kind::Call)
    return;
  const Variable variable = session_.variable(expr.name, scope);
  if (variable.type == Variable::Type::Complex) {
    throw syntax::Error(expr.where, fmt::format("'{}' is complex, and array operations are real", expr.name));
  }
  expr.name = variable.symbol->name;
  if (variable.owned) {
    // No program can spell this name.
    expr.name += '\'';
    copies_.emplace_back(variable.symbol, &session_.workspace.symbol(expr.name));
  }
  signature.append(expr.name).append(" ");
}

void Export::copy_in() const {
  if (may_interpolate_) session_.renew_bridges();
  for (const auto& [local, shared] : copies_) shared->set(local->value);
}

void Export::execute(bool in_each_replica) const {
  copy_in();
  session_.simulator.execute(*statement_, in_each_replica);
  for (const auto& [local, shared] : copies_) local->value = shared->value;
}

ir::Memory Export::elements() const {
  copy_in();
  return session_.simulator.elements(std::get<syntax::Assignment>(statement_->node).value);
}

ir::Memory Export::own_elements(const std::vector<model::Symbol*>& variables) const {
  copy_in();
  return session_.simulator.own_elements(std::get<syntax::Assignment>(statement_->node).value, variables);
}

}  // namespace orrery::script
