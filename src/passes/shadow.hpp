#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "passes/differentiate.hpp"
#include "passes/marks.hpp"
#include "passes/writer.hpp"

namespace orrery::passes {

/// A second evaluation of some equations in variables of its own, which leaves the model's as they are.
class Shadow {
 public:
  /// Its equations go to `list`.
  Shadow(Model& model, Equations& list) : model_(model), list_(list) {}

  /// From here on, it reads `other` in place of `variable`.
  void bind(int variable, int other) { homes_[variable] = other; }
  [[nodiscard]] bool is_bound(int variable) const { return homes_.contains(variable); }

  /// The expression as this evaluation has it so far.
  Expr operator()(const Expr& expr) const;

  void add(Equation equation);
  /// The same for one whose value and guard are in this evaluation's terms already.
  void add_translated(Equation equation);

 private:
  Model& model_;
  Equations& list_;
  std::unordered_map<int, int> homes_;
  Marks is_own_;
};

/// Evaluates parts of the continuous part again, to find their derivatives or their rounding errors.
class Analyser {
 public:
  /// `entries` has, for each state that the continuous part assigns, a copy of its value before that.
  Analyser(Model& model, std::map<int, int> entries);

  /// Leaves out recursions, and the iterations of algebraic loops. The Newton step that follows such a loop
  /// then starts from its solution. Every `source` below must have been through here.
  [[nodiscard]] Equations repeatable(const Equations& equations) const;

  /// Those of `source` that the `wanted` variables need, and that may give another result the second time.
  [[nodiscard]] Equations cone(const Equations& source, std::span<const int> wanted) const;

  /// The derivatives with respect to time, as the states move at the present values of their rates.
  [[nodiscard]] std::vector<Expr> rates_of(const Equations& source, std::span<const int> wanted,
                                           const Writer& out) const;

  /// The running error bounds, in units of the last place, if the states are off by `state_error` of those.
  /// One that is not known is 0.
  [[nodiscard]] std::vector<Expr> magnitudes_of(const Equations& source, std::span<const int> wanted,
                                                const Writer& out, double state_error = 1) const;

  /// The variable that has a state's value before the continuous part.
  [[nodiscard]] int entry_of(int state) const;
  [[nodiscard]] const std::map<int, int>& entries() const { return entries_; }

 private:
  std::vector<Expr> propagate(const Equations& source, std::span<const int> wanted, const Writer& out,
                              Propagation propagation, double state_error) const;

  Model& model_;
  std::map<int, int> entries_;
  Marks recursive_;
};

/// Appends the equations with their companions, and returns the variable of each companion.
Tangents append_differentiated(const Equations& equations, Tangents seeds, Propagation propagation,
                               const Writer& out);

/// All of a variable's companion, or 0 if it has none.
Expr companion_of(const Model& model, const Tangents& tangents, int variable);

}  // namespace orrery::passes
