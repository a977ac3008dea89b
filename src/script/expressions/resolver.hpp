#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/builtins.hpp"
#include "script/expressions/tree.hpp"
#include "script/session.hpp"

namespace orrery::script {

namespace node {
struct Subscripts;
}

/// Turns syntax into the typed tree, and raises every error of names, types and shapes. It runs when a
/// statement is first reached, as only then is it known what each name means.
class Resolver {
 public:
  explicit Resolver(const Context& context) : session_(context.session), scope_(&context.frame.scope) {}

  Scalar any(const syntax::Expr& expr);
  Real real(const syntax::Expr& expr);
  model::Symbol& array(const syntax::Expr& name);
  /// Stores `value` in a Name or an Element.
  Action store(const syntax::Expr& target, Scalar value);
  /// `target = value`. An undefined target reads as 0 in its own value.
  Action assign(const syntax::Expr& target, const syntax::Expr& value);
  /// Adds a dummy argument to `scope`, and returns the action that gives it `argument`'s value. An array
  /// needs none.
  Action bind(const std::string& name, const syntax::Expr& argument, Scope& scope);

 private:
  Variable variable(const syntax::Expr& name) { return session_.variable(name.name, *scope_); }
  Variable defined(const syntax::Expr& name);
  node::Subscripts subscripts(const syntax::Expr& element, const Variable& array, std::size_t skipped = 0);
  Scalar name(const syntax::Expr& expr);
  Scalar element(const syntax::Expr& expr);
  Scalar operation(const syntax::Expr& expr);
  Scalar unary(const syntax::Expr& expr);
  Action store_element(const syntax::Expr& target, Scalar value);

  // In resolve_calls.cpp
  Scalar call(const syntax::Expr& expr);
  Scalar user_function(const syntax::Expr& call, const syntax::Function& function);
  std::optional<Scalar> complex_function(const syntax::Expr& call);
  std::optional<Real> statistic(const syntax::Expr& call);
  std::optional<Real> lookup(const syntax::Expr& call);
  std::optional<Real> source(const syntax::Expr& call);
  // In plots/distributions.cpp
  std::optional<Real> distribution(const syntax::Expr& call);
  // In studies/findings.cpp
  std::optional<Real> finding(const syntax::Expr& call);

  Session& session_;
  const Scope* scope_;
  const model::Symbol* target_ = nullptr;
  std::vector<const syntax::Function*> expanding_;
  int depth_ = 0;
  int size_ = 0;
};

/// Throws unless `value` is real. `expr` is its text.
Real require_real(Scalar value, const syntax::Expr& expr);

/// Every function that the script can call.
std::vector<std::string> function_names(const frontend::Workspace& workspace);

/// Throws unless `call` has that many arguments.
void require_arguments(const syntax::Expr& call, std::size_t count);

/// The built-in that `call` names. Throws if there is none, or on a wrong count.
const frontend::Builtin& builtin_of(const syntax::Expr& call, const frontend::Workspace& workspace);

}  // namespace orrery::script
