#pragma once

#include <unordered_map>

#include "passes/shadow.hpp"

namespace orrery::passes {

/// A value during a slide: on the two sides of the surface, and its mean as the motion chatters between them.
/// The mean of a truth value is a number.
struct TwoSided {
  Expr first;
  Expr second;
  Expr mean;
  Expr duty;  ///< The share of the time on the second side
  /// Its duty is only inferred from the other three, so it may mix several surfaces.
  bool is_inferred = false;
  /// A nonlinear operation on the way joins two surfaces that both chatter.
  std::optional<Expr> is_tangled;

  static TwoSided between(const Expr& first, const Expr& second, const Expr& duty);
  static TwoSided inferred(const Expr& first, const Expr& second, const Expr& mean);
};

/// Rewrites equations so that they give Filippov's convex combination, (1 - duty) f(first) + duty f(second).
///
/// Linear operations pass means on. Any other is evaluated on both sides, since the mean of u^2 is not the
/// square of u's mean. Operands with different duties belong to different surfaces. They count as
/// independent in a trial, but their true mean depends on the order of the chatter.
class Blender {
 public:
  /// The equations go to `list`. At instants where `reports` holds, they raise the flag `is_tangled`.
  Blender(Model& model, Equations& list, Expr is_tangled, Expr reports)
      : model_(model),
        list_(list),
        is_tangled_(std::move(is_tangled)),
        reports_(std::move(reports)),
        first_(model, list),
        second_(model, list) {}

  void define_mode(int mode, const TwoSided& value) { modes_.insert_or_assign(mode, value); }

  /// Evaluates it on both sides, and gives the variable `home` the mean. Returns all of the result.
  TwoSided add(const Equation& equation, int home);

 private:
  [[nodiscard]] std::optional<TwoSided> read(const Expr& expr) const;
  [[nodiscard]] TwoSided sides_of(const Expr& value) const;

  Model& model_;
  Equations& list_;
  Expr is_tangled_;
  Expr reports_;
  Shadow first_;
  Shadow second_;
  std::unordered_map<int, TwoSided> modes_;
  std::unordered_map<int, int> homes_;
};

}  // namespace orrery::passes
