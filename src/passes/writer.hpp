#pragma once

#include <vector>

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Appends equations of one timing and guard to a list. A `size` of 0 means a scalar.
class Writer {
 public:
  using Lifetime = Variable::Lifetime;

  Writer(Model& model, Equations& list, Equation::Timing timing)
      : model(model), list_(list), timing_(timing) {}

  /// For equations that run only if `condition` holds here and now.
  [[nodiscard]] Writer when(const Expr& condition) const;
  /// The same for a condition that they do not change.
  [[nodiscard]] Writer during(const Expr& condition) const;

  [[nodiscard]] Expr variable(std::size_t size, Lifetime lifetime = Lifetime::Scratch) const;
  /// `target` is a whole variable.
  void assign(const Expr& target, const Expr& value) const;
  /// Assigns the part of a variable that is integrated.
  void assign(const model::State& state, const Expr& value) const;
  [[nodiscard]] Expr stored(const Expr& value, std::size_t size) const;
  /// The Add or the Max over the elements of `value`.
  [[nodiscard]] Expr reduced(ir::Op op, const Expr& value, std::size_t size) const;
  /// They take this timing, and this guard besides their own.
  void append(const Equations& equations) const;

  Model& model;

 private:
  Equations& list_;
  Equation::Timing timing_;
  Expr guard_ = Expr::truth(true);
};

inline int variable_of(const Expr& read) { return read->access.variable; }

bool applies(const Expr& expr, std::initializer_list<ir::Op> any_of);

/// Whether both are one node, one number or one element.
bool are_same(const Expr& a, const Expr& b);

/// The same elements of another variable.
Expr with_variable(const Expr& read, int variable);

/// The integrated elements of a state's variable, or of another of its shape.
Expr elements_of(const model::State& state, int variable);

/// A new variable of the same size.
int add_like(Model& model, int variable, Variable::Lifetime lifetime = Variable::Lifetime::Scratch);

/// Whether an equation gives all of its variable a value, whenever it is reached.
bool overwrites(const Model& model, const ir::Assignment& equation);

}  // namespace orrery::passes
