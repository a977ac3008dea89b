#pragma once

#include <optional>

#include "passes/switches/roles.hpp"
#include "passes/switches/scales.hpp"

namespace orrery::passes {

/// A model whose equations are being put back one by one, each after the new ones that hold its switches.
struct Draft {
  Draft(Model& model, SwitchRoles::Scope scope) : model(model), roles(model, scope) {}

  void add(const Equation& equation);
  /// A new variable: a vector like the owner's if `like` is one.
  Expr variable(const Expr& like, Variable::Lifetime lifetime = Variable::Lifetime::Run);
  /// Under the owner's guard.
  void assign(const Expr& target, const Expr& value, Equation::Timing timing = Equation::Timing::Latched);
  /// A new variable with the shape of `like`, which has `value` at every evaluation.
  Expr computed(const Expr& value, const std::optional<Expr>& like = {});

  [[nodiscard]] Expr magnitude(const Expr& x) const { return scales.magnitude(x, *owner); }
  [[nodiscard]] bool has_role(const std::vector<char>& marks) const { return marks[owner->variable()] != 0; }

  Model& model;
  SwitchRoles roles;
  Scales scales{model, roles.moving, roles.from_states};
  const Equation* owner = nullptr;  ///< The equation at hand
};

}  // namespace orrery::passes
