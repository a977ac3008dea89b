#pragma once

#include <functional>
#include <span>

#include "ir/expr.hpp"

namespace orrery::ir {

/// What is known of a value over a stretch of time. It lies in [low, high], and within `remainder` of a
/// function so smooth that a few samples show all of it.
struct Enclosure {
  Expr low;
  Expr high;
  Expr remainder;

  static Enclosure point(const Expr& x) { return {x, x, 0.0}; }
  /// For a value that only samples can follow.
  static Enclosure unknown() { return {-1e30, 1e30, 0.0}; }
  [[nodiscard]] bool is_point() const { return low.is(high); }
};

/// The argument on which the smoothness of an operation depends, such as a divisor.
struct CriticalArgument {
  Enclosure enclosure;
  Expr changes_sign;
};

/// How `enclose` learns more than interval arithmetic tells, and reports what it finds.
struct EnclosureContext {
  /// Narrows the enclosure of a critical argument, perhaps by samples.
  std::function<CriticalArgument(const Expr& argument, const Enclosure& enclosure)> narrow;
  /// Is told whether each operation is smooth over its argument's range.
  std::function<void(const Expr& is_smooth)> note;
  /// The share of the depth of a corner that counts as a remainder.
  double corner_weight = 1;
};

/// The enclosure of an operation on real numbers, given those of its operands: interval arithmetic (Moore,
/// 1966). Where the operation is not smooth on the scale of its argument's range, its whole range is a
/// remainder.
Enclosure enclose(const Expr& operation, std::span<const Enclosure> in, const EnclosureContext& context);

}  // namespace orrery::ir
