#pragma once

#include <map>

#include "passes/switches/draft.hpp"

namespace orrery::passes {

/// Holding a switch carries the equations a little past it, where a root or a logarithm may be undefined.
/// This keeps that from failing the step.
class Domains {
 public:
  explicit Domains(Draft& draft) : d_(draft) {}

  /// For the owner's value, before its switches are held. A held corner, a table's held interval and a
  /// delayed signal all run on below 0. A root of those is at fault only if its argument is negative at an
  /// instant.
  Expr with_spared_roots(const Expr& value);
  /// For an equation whose switches, or those of its guard, are held. What is undefined in it is no fault
  /// unless it is in the `original` too.
  Equation kept_in_domain(Equation equation, const Equation& original);

 private:
  Draft& d_;
  std::map<int, Expr> as_written_;  ///< The values of scalars whose switches are held
};

}  // namespace orrery::passes
