#pragma once

#include <map>

#include "passes/switches/draft.hpp"

namespace orrery::passes {

/// Holding a switch carries the equations a little past it, where a root or a logarithm may be undefined.
/// This keeps that from failing the step.
class Domains {
 public:
  explicit Domains(Draft& draft) : d_(draft) {}

  /// Replaces sqrt(u) by sqrt(|u|) where u may run below 0 within a step: after a held corner, a held
  /// interval of a table, or a delay. It stays a fault if u is clearly negative at an instant.
  Expr with_spared_roots(const Expr& value);
  /// For an equation whose switches, or those of its guard, are held. What is undefined in it is no fault
  /// unless it is in the `original` too.
  Equation kept_in_domain(Equation equation, const Equation& original);

 private:
  Draft& d_;
  std::map<int, Expr> as_written_;  ///< The values of scalars whose switches are held
};

}  // namespace orrery::passes
