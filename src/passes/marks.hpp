#pragma once

#include <vector>

#include "passes/slices.hpp"

namespace orrery::passes {

/// A set of variables, for data-flow analyses. Those that a model gains later are not in it.
class Marks {
 public:
  Marks() = default;
  explicit Marks(std::vector<char> flags) : flags_(std::move(flags)) {}

  /// The integrated variables, and with `has_time` t too.
  static Marks of_states(const Model& model, bool has_time);

  void add(int variable);
  void add_reads(const Expr& expr);
  [[nodiscard]] bool has(int variable) const {
    return variable < std::ssize(flags_) && flags_[variable] != 0;
  }
  [[nodiscard]] bool is_read_by(const Expr& expr) const;

  /// These and all that the equations compute from them.
  [[nodiscard]] Marks forward(const Model& model, const Equations& equations) const;
  /// These and all that the equations compute them from.
  [[nodiscard]] Marks backward(const Model& model, const Equations& equations) const;

 private:
  std::vector<char> flags_;
};

/// The equations that run at every evaluation.
Equations continuous_part(const Model& model);

Slice pointers_to(const Equations& equations);

}  // namespace orrery::passes
