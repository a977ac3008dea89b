#pragma once

#include <complex>
#include <concepts>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "frontend/builtins.hpp"
#include "script/session.hpp"

namespace orrery::script {

/// A compiled real expression. Most operands are variables or constants, so those cost no call.
class Real {
 public:
  explicit Real(double constant = 0) : constant_(constant) {}
  explicit Real(const double* cell) : cell_(cell) {}
  template <std::invocable F>
  requires(!std::same_as<F, Real>) explicit Real(F compute) : compute_(std::move(compute)) {}

  double operator()() const {
    if (cell_ != nullptr) return *cell_;
    return compute_ ? compute_() : constant_;
  }

 private:
  const double* cell_ = nullptr;
  double constant_ = 0;
  std::function<double()> compute_;
};

using Complex = std::function<std::complex<double>()>;

/// A compiled expression of either type.
struct Value {
  Value(Real real) : real(std::move(real)) {}
  Value(Complex complex) : complex(std::move(complex)) {}

  [[nodiscard]] bool is_complex() const { return static_cast<bool>(complex); }
  [[nodiscard]] Complex as_complex() &&;

  Real real;
  Complex complex;
};

/// Turns expressions into closures. It runs just before a statement first does, when it is known what each
/// name means; whatever changes that meaning raises Signals::names_changed.
class Compiler {
 public:
  explicit Compiler(const Context& context) : session_(context.session), scope_(&context.frame.scope) {}

  Value any(const syntax::Expr& expr);
  Real real(const syntax::Expr& expr);
  model::Symbol& array(const syntax::Expr& name);
  /// Stores `value` in a Name or an Element.
  Action store(const syntax::Expr& target, Value value);
  /// `target = value`. An undefined target reads as 0 in its own value.
  Action assign(const syntax::Expr& target, const syntax::Expr& value);
  /// Adds a dummy argument to `scope`, and returns the action that gives it `argument`'s value.
  Action bind(const std::string& name, const syntax::Expr& argument, Scope& scope);

 private:
  /// The place of an element in its array, checked against the bounds.
  class Index;

  Variable variable(const syntax::Expr& name) { return session_.variable(name.name, *scope_); }
  Variable defined(const syntax::Expr& name);
  Index index(const syntax::Expr& element, const Variable& array, std::size_t skipped = 0);
  Value name(const syntax::Expr& expr);
  Value element(const syntax::Expr& expr);
  Value operation(const syntax::Expr& expr);
  Value unary(const syntax::Expr& expr);
  Action store_element(const syntax::Expr& target, Value value);

  // In functions.cpp
  Value call(const syntax::Expr& expr);
  Value user_function(const syntax::Expr& call, const syntax::Function& function);
  std::optional<Value> complex_function(const syntax::Expr& call);
  std::optional<Real> statistic(const syntax::Expr& call);
  std::optional<Real> lookup(const syntax::Expr& call);
  std::optional<Real> source(const syntax::Expr& call);
  // In distributions.cpp
  std::optional<Real> distribution(const syntax::Expr& call);

  Session& session_;
  const Scope* scope_;
  const model::Symbol* target_ = nullptr;
  std::vector<const syntax::Function*> expanding_;
  int depth_ = 0;
  int size_ = 0;
};

/// A condition holds when it is positive, as in a segment's `if` and `term`.
inline bool holds(double condition) { return condition > 0; }

/// Throws unless `value` is real. `expr` is its text.
Real require_real(Value value, const syntax::Expr& expr);

/// Every function that the script can call.
std::vector<std::string> function_names(const frontend::Workspace& workspace);

/// Throws unless `call` has that many arguments.
void require_arguments(const syntax::Expr& call, std::size_t count);

/// The built-in that `call` names, which may be the operator `^`. Throws if there is none, or on a wrong
/// count.
const frontend::Builtin& builtin_of(const syntax::Expr& call, const frontend::Workspace& workspace);

/// Throws if an argument is outside the function's domain.
double apply(const frontend::Builtin& builtin, const double* arguments, syntax::Location where);

}  // namespace orrery::script
