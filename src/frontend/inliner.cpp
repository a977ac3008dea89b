#include "frontend/inliner.hpp"

#include <algorithm>
#include <unordered_map>

namespace orrery::frontend {
namespace {

/// Expressions are walked by recursion.
constexpr int kTallest = 1000;

int height_of(const Expr& expr) {
  std::unordered_map<const ir::Node*, int> heights;
  visit(expr, [&](const Expr& part) {
    int height = 0;
    for (const Expr& operand : part->operands) height = std::max(height, heights[&operand.node()] + 1);
    heights[&part.node()] = height;
  });
  return heights[&expr.node()];
}

/// The value of a vector's formula at an index.
Expr element_of(const Expr& formula, std::int64_t i) {
  if (formula->axes == 0) return formula;
  return ir::Rewriter([i](const Expr& part) {
    if (part->kind == ir::Node::Kind::Index) return Expr::integer(i);
    if (part->kind != ir::Node::Kind::Read || part->axes == 0) return part;
    const ir::Access& all = part->access;
    if (i < all.begin || i >= all.end) return Expr(0.0);
    return with_access(part, {.variable = all.variable,
                              .offset = all.offset + i * all.strides[0],
                              .lookup_stride = all.lookup_stride});
  })(formula);
}

bool is_state(int variable, const Model& model) {
  return std::ranges::count(model.states, variable, &model::State::variable) > 0;
}

}  // namespace

void Inliner::catch_up(const Model& model) {
  std::set<int> states;
  for (const model::State& state : model.states) states.insert(state.variable);
  for (; seen_ < model.equations.size(); ++seen_) {
    const Equation& equation = model.equations[seen_];
    const int target = equation.variable();
    const bool is_continuous = equation.timing == Equation::Timing::Continuous;
    const std::size_t size = model.variables[target].size;
    const bool is_whole = same_element(equation.target.node(), model.whole(target).node()) &&
                          equation.extents == std::array<std::int64_t, 2>{std::max<std::int64_t>(size, 1), 1};
    bool has_formula = is_continuous && is_whole && !equation.reduction && !equation.in_order &&
                       equation.is_watched && !equation.repeat_while && !states.contains(target);
    int height = 0;
    equation.for_each_read([&](const ir::Node& node) {
      const int variable = node.access.variable;
      if (const auto known = formulas_.find(variable); known != formulas_.end()) {
        height = std::max(height, known->second.height);
      } else if (variable == target || variable == model.signals.stream) {
        has_formula = false;
      }
    });
    height += height_of(equation.value);
    if (has_formula && height <= kTallest) {
      formulas_.insert_or_assign(target, Formula{inlined(equation.value), height});
    } else {
      formulas_.erase(target);
    }
    if (is_continuous) computed_.insert(target);
  }
}

Expr Inliner::inlined(const Expr& expr) const {
  return ir::Rewriter([&](const Expr& part) {
    const auto known =
        part->kind == ir::Node::Kind::Read ? formulas_.find(part->access.variable) : formulas_.end();
    if (known == formulas_.end() || !part->operands.empty()) return part;
    const ir::Access& access = part->access;
    if (part->axes == 0) return element_of(known->second.value, access.offset);
    const bool is_in_step = access == ir::Access{.variable = access.variable, .strides = {1, 0}};
    return is_in_step ? known->second.value : part;
  })(expr);
}

bool Inliner::moves(const Expr& expr, const Model& model) const {
  bool found = false;
  visit(expr, [&](const Expr& part) {
    if (!part->reads_memory()) return;
    const int variable = part->access.variable;
    found = found || variable == model.signals.time || is_state(variable, model) ||
            (!model.states.empty() && computed_.contains(variable)) ||
            std::ranges::count(model.delays, variable, &model::TransportDelay::output) > 0;
  });
  return found;
}

}  // namespace orrery::frontend
