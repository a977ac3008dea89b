#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "passes/switches/scales.hpp"

namespace orrery::passes {

/// Averages the equations over a switch that slides. Such a switch is regularised as a ramp, and is true for
/// a share p of the time. A value f that depends on it then has the mean p f(true) + (1 - p) f(false), which
/// is Filippov's convex combination.
///
/// A linear function may take the means of its operands. Any other needs both of its one-sided values, since
/// the mean of u^2 is not the square of u's mean.
class Blends {
 public:
  /// Keeps a value in a new variable, and returns a read of that.
  using Store = std::function<Expr(const Expr&)>;

  /// `moving` tells which variables change within a step.
  Blends(Scales& scales, const std::vector<char>& moving) : scales_(scales), moving_(moving) {}

  void add_ramp(const Expr& condition, const Expr& is_inside, const Expr& share);
  /// Of two ramps, the first is true wherever the other is not.
  void oppose(const Expr& condition, const Expr& other);
  /// These two bracket the nodes of each equation's value.
  void begin(const Equation& equation);
  void end(const Equation& equation, const Store& store);

  /// Whether `node` is a switch that only follows another one, and so needs no zero crossing of its own.
  [[nodiscard]] bool follows(const Expr& node) const;
  /// The mean of `node`, whose operands have been through here. `held` is its value without any ramp of
  /// theirs.
  Expr mean_of(const Expr& node, const Expr& held);

 private:
  /// A truth value that holds for `share` of the time while `is_inside`.
  struct Ramp {
    Expr condition;
    Expr is_inside;
    Expr share;
  };

  /// A value where a ramp's condition is true, and where it is false.
  struct Sides {
    Ramp ramp;
    Expr high;
    Expr low;
  };

  /// By a node, which it keeps alive, or by a variable, of which `place` is the assigned part.
  struct Known {
    Expr place;
    std::array<std::int64_t, 2> extents;
    std::vector<Sides> sides;
  };

  [[nodiscard]] const Sides* sides_of(const Expr& value, const Ramp& ramp) const;
  [[nodiscard]] std::vector<Ramp> ramps_among(const std::vector<Expr>& operands) const;
  [[nodiscard]] std::vector<Expr> operands_on(Expr Sides::*side, const Expr& node, const Ramp& ramp) const;
  [[nodiscard]] bool is_linear(const Expr& node, const Ramp& ramp) const;
  Expr blend(const Ramp& ramp, const Expr& high, const Expr& low, const Expr& otherwise);
  void join(const Expr& logic);
  void note_read(const Expr& read);
  void blend_within_others(const Expr& comparison, const Expr& held);

  Scales& scales_;
  const std::vector<char>& moving_;
  std::unordered_map<const ir::Node*, Ramp> ramps_;
  std::unordered_map<const ir::Node*, Known> nodes_;
  std::unordered_map<int, Known> variables_;
  // Of the present equation.
  std::array<std::int64_t, 2> extents_ = {1, 1};
  bool looks_up_ramp_ = false;
};

}  // namespace orrery::passes
