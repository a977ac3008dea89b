#pragma once

#include <optional>
#include <string>
#include <vector>

#include "blocks/elimination.hpp"
#include "blocks/vocabulary.hpp"

namespace orrery::blocks {

/// Writes the equations that solve a loop: for numbers, or for arrays whose elements are solved side by side.
class LoopWriter {
 public:
  /// `subject` names the loop in messages.
  LoopWriter(Model& model, Equation::Timing timing, syntax::Location where, std::string subject)
      : model_(model), timing_(timing), where_(where), subject_(std::move(subject)) {}

  void assign(const Expr& target, const Expr& value, bool is_watched = false);
  /// Not within a step.
  void assign_once(const Expr& target, const Expr& value);
  Expr memory(const std::string& purpose, Variable::Lifetime lifetime);
  Expr variable(const std::string& purpose, const Expr& value);
  Expr stored(const Expr& value) { return value.number() ? value : variable("loop", value); }
  /// A truth value, evaluated here and now.
  Expr flag(const Expr& condition) { return stored(indicator(condition)) > 0.0; }
  /// Makes `result`, a scalar, the greatest element of `value`.
  void assign_greatest(const Expr& result, const Expr& value);
  Expr scalar(const std::string& purpose) {
    return Expr::read(model_.add(purpose, Variable::Lifetime::Scratch));
  }
  LinearSolution solution_of(std::vector<LinearEquation> rows);

  void fail_if(const Expr& condition, const std::string& problem, const std::string& hint);
  [[nodiscard]] syntax::Error error(const std::string& problem, const std::string& hint) const {
    return {where_, subject_ + problem, hint};
  }
  [[nodiscard]] syntax::Error too_large() const;

  std::size_t size = 0;  ///< Of every array; 0 for numbers
  std::optional<Expr> repeat_while;
  std::vector<Equation> equations;

 private:
  Model& model_;
  Equation::Timing timing_;
  syntax::Location where_;
  std::string subject_;
};

}  // namespace orrery::blocks
