#include "frontend/flattening/holds.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace orrery::frontend {
namespace {

using ir::Node;
using ir::Op;

/// How a value depends on the memory, as a set of bits.
using Dependence = unsigned;
constexpr Dependence kRises = 1;
constexpr Dependence kFalls = 2;
constexpr Dependence kComputed = 4;  ///< By arithmetic, and not just through a condition

Dependence inverted(Dependence d) { return (d & kComputed) | ((d & kRises) << 1) | ((d & kFalls) >> 1); }

Dependence of_operation(const Node& node, std::span<const Dependence> in) {
  Dependence all = 0;
  for (const Dependence d : in) all |= d;
  if (all == 0) return 0;
  if (node.kind != Node::Kind::Apply) return kRises | kFalls | kComputed;
  switch (node.op) {
    case Op::Min:
    case Op::Max:
    case Op::And:
    case Op::Or: return all;
    case Op::Not: return inverted(all);
    case Op::Less:
    case Op::LessEqual: return (inverted(in[0]) | in[1]) & ~kComputed;
    case Op::Equal: return kRises | kFalls;
    case Op::Select: {
      const auto yes = node.operands[1].number();
      const auto no = node.operands[2].number();
      if (yes && no) return *yes > *no ? in[0] : inverted(in[0]);
      return in[1] | in[2] | (in[0] != 0 ? kRises | kFalls : 0);
    }
    default: return kRises | kFalls | kComputed;
  }
}

Dependence dependence_of(const Equation& equation, const std::unordered_map<int, Dependence>& variables) {
  std::unordered_map<const Node*, Dependence> nodes;
  visit(equation.value, [&](const Expr& expr) {
    std::vector<Dependence> in;
    for (const Expr& operand : expr->operands) in.push_back(nodes[&operand.node()]);
    Dependence d = of_operation(expr.node(), in);
    if (const auto read = variables.find(expr->access.variable);
        expr->reads_memory() && read != variables.end()) {
      // An element that moves to another place is a shift register.
      const bool stays = expr->access.offset == 0 && !expr->access.is_shifted() && !equation.reduction;
      d |= read->second | (stays ? 0 : kComputed);
    }
    nodes[&expr.node()] = d;
  });
  return nodes[&equation.value.node()];
}

bool reads(const Equation& equation, int variable) {
  bool found = false;
  equation.for_each_read([&](const Node& node) { found = found || node.access.variable == variable; });
  return found;
}

}  // namespace

bool is_hold(const Equation& update, std::span<const Equation> equations,
             const std::unordered_set<int>& memories) {
  std::unordered_map<int, Dependence> variables = {{update.variable(), kRises}};
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const Equation& equation : equations) {
      const Dependence d = memories.contains(equation.variable()) ? 0 : dependence_of(equation, variables);
      if (d == 0) continue;
      Dependence& known = variables[equation.variable()];
      has_grown = has_grown || (d & ~known) != 0;
      known |= d;
    }
  }
  const Dependence d = dependence_of(update, variables);
  return (d & kRises) != 0 && (d & kComputed) == 0;
}

void recur_in_place(std::vector<Equation>& equations, std::vector<Equation>& updates) {
  std::erase_if(updates, [&](const Equation& update) {
    if (update.value->kind != Node::Kind::Read) return false;
    const int signal = update.value->access.variable;
    const auto definition = std::ranges::find(equations, signal, &Equation::variable);
    const auto needs_more = [&](const Equation& later) {
      return later.variable() == signal || later.variable() == update.variable() ||
             reads(later, update.variable());
    };
    if (definition == equations.end() || !definition->is_watched || definition->extents != update.extents ||
        !same_element(definition->target.node(), update.value.node()) ||
        std::any_of(definition + 1, equations.end(), needs_more))
      return false;
    Equation copy = *definition;
    copy.value = definition->target = update.target;
    equations.insert(definition + 1, std::move(copy));
    return true;
  });
}

}  // namespace orrery::frontend
