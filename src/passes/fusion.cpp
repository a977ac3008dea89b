#include "passes/fusion.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ir/loops.hpp"
#include "passes/marks.hpp"
#include "passes/writer.hpp"

namespace orrery::passes {
namespace {

/// Smaller ones stay in the first cache.
constexpr std::int64_t kFewestElements = 1024;

/// Whether it gives all of a large matrix a value that any other loop could compute as well.
bool defines_matrix(const Model& model, const Equation& equation) {
  const auto [rows, columns] = equation.extents;
  if (rows == 1 || columns == 1 || rows * columns < kFewestElements ||
      equation.timing != Equation::Timing::Continuous || equation.reduction || equation.in_order ||
      equation.repeat_while || !equation.guard.is_true())
    return false;
  bool is_plain = overwrites(model, equation);
  equation.for_each_read([&](const ir::Node& node) {
    is_plain = is_plain && node.operands.empty() && !node.access.is_shifted() &&
               node.access.variable != equation.variable();
  });
  return is_plain;
}

/// Matrices, each with whether it is transposed.
using Uses = std::set<std::pair<int, bool>>;

class Fusion {
 public:
  explicit Fusion(const Model& model) : model_(model) {}

  /// False if some formula would then be evaluated in two loops.
  bool add(const Equation& equation, bool is_in_stage) {
    Formula formula{equation};
    const bool is_sum =
        is_in_stage && equation.reduction && equation.guard.is_true() && !equation.repeat_while;
    const bool is_definition = is_in_stage && defines_matrix(model_, equation);
    if (is_sum || is_definition) substitute(formula);
    const bool is_placed = is_sum ? place(formula) : (equations.push_back(equation), true);
    std::erase_if(formulas_,
                  [&](const auto& known) { return touches(known.second.equation, equation.variable()); });
    if (is_definition && !reads_own_result(formula))
      formulas_.emplace(equation.variable(), std::move(formula));
    return is_placed;
  }

  Equations equations;
  Uses fused;  ///< In sums

 private:
  struct Formula {
    Equation equation;
    Uses matrices;  ///< Whose formulas it holds
  };

  static bool reads_own_result(const Formula& formula) {
    Marks target;
    target.add(formula.equation.variable());
    return target.is_read_by(formula.equation.value);
  }

  void substitute(Formula& user) const {
    user.equation.value = ir::Rewriter([&](const Expr& expr) {
      const auto known =
          expr->kind == ir::Node::Kind::Read ? formulas_.find(variable_of(expr)) : formulas_.end();
      if (known == formulas_.end()) return expr;
      const auto& [definition, matrices] = known->second;
      const auto [rows, columns] = definition.extents;
      const bool is_alike = user.equation.extents == definition.extents &&
                            ir::same_element(expr.node(), definition.target.node());
      const bool is_transposed =
          user.equation.extents == std::array{columns, rows} &&
          ir::same_element(expr.node(), ir::with_axes_swapped(definition.target).node());
      if (!is_alike && !is_transposed) return expr;
      user.matrices.emplace(known->first, !is_alike);
      for (const auto& [matrix, was_transposed] : matrices)
        user.matrices.emplace(matrix, was_transposed == is_alike);
      return is_alike ? definition.value : ir::with_axes_swapped(definition.value);
    })(user.equation.value);
  }

  /// A sum that shares formulas with those before it moves up to them, so that one loop serves all.
  bool place(const Formula& sum) {
    auto position = equations.end();
    if (std::ranges::any_of(sum.matrices, [&](const auto& use) { return fused.contains(use); })) {
      position = equations.begin() + after_last_sum_;
      const auto is_bound_to = [&](const Equation& other) {
        return touches(other, sum.equation.variable()) || touches(sum.equation, other.variable());
      };
      if (position[-1].extents != sum.equation.extents ||
          std::any_of(position - 1, equations.end(), is_bound_to))
        return false;
    }
    position = equations.insert(position, sum.equation);
    if (!sum.matrices.empty()) after_last_sum_ = position + 1 - equations.begin();
    fused.insert(sum.matrices.begin(), sum.matrices.end());
    return true;
  }

  const Model& model_;
  std::map<int, Formula> formulas_;  ///< By matrix, for as long as they hold
  std::ptrdiff_t after_last_sum_ = 0;
};

}  // namespace

void fuse_matrices(Model& model) {
  const auto is_definition = [&](const Equation& equation) { return defines_matrix(model, equation); };
  if (model.states.empty() || std::ranges::none_of(model.equations, is_definition)) return;
  const Slice stage = Slices(model).stage;
  // What no state feeds is computed less often than it is read.
  const Marks moves = Marks::of_states(model, false).forward(model, continuous_part(model));
  Fusion fusion(model);
  for (const Equation& equation : model.equations) {
    const bool is_in_stage = std::ranges::binary_search(stage, static_cast<const ir::Assignment*>(&equation));
    if (!fusion.add(equation, is_in_stage && moves.has(equation.variable()))) return;
  }
  // A matrix is cheaper to store if it is needed both ways round, or by the stages anyway.
  Marks is_fused;
  for (const auto& [matrix, is_transposed] : fusion.fused) {
    if (is_fused.has(matrix)) return;
    is_fused.add(matrix);
  }
  std::swap(model.equations, fusion.equations);
  const auto is_stored = [&](const ir::Assignment* equation) { return is_fused.has(equation->variable()); };
  if (std::ranges::any_of(Slices(model).stage, is_stored)) std::swap(model.equations, fusion.equations);
}

}  // namespace orrery::passes
