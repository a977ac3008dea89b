#include "frontend/left_limit.hpp"

#include <unordered_map>

namespace orrery::frontend {
namespace {

using ir::Node;
using ir::Op;

/// Within rounding, which includes the margin that the library's sources leave at their edges.
Expr are_tied(const Expr& a, const Expr& b) { return abs(a - b) <= 0x1p-46 * min(abs(a), abs(b)); }

/// Only a switch that is on its edge can differ from its limit. It takes its value at a slightly earlier
/// time. As that only breaks ties, it does not matter how much earlier.
class LeftLimit {
 public:
  explicit LeftLimit(const model::Signals& signals)
      : earlier_([signals](const Expr& expr) {
          if (expr->kind != Node::Kind::Read || expr->access.variable != signals.time) return expr;
          return expr - (0x1p-44 * abs(expr) + 0x1p-30 * Expr::read(signals.span));
        }) {}

  Expr operator()(const Expr& expr) {
    const Expr earlier = earlier_(expr);
    if (earlier.is(expr) || expr->operands.empty()) return expr;
    if (const auto known = done_.find(&expr.node()); known != done_.end()) return known->second;
    Node node = expr.node();
    node.operands = {};
    for (const Expr& operand : expr->operands) node.operands.push_back((*this)(operand));
    Expr limit(std::move(node));
    if (const std::optional<Expr> edge = is_on_edge(limit)) {
      has_edges = true;
      limit = limit->type == ir::Type::Bool ? (*edge && earlier) || (!*edge && limit)
                                            : select(*edge, earlier, limit);
    }
    return done_[&expr.node()] = limit;
  }

  bool has_edges = false;

 private:
  static std::optional<Expr> is_on_edge(const Expr& expr) {
    const ir::Operands& in = expr->operands;
    if (expr->kind == Node::Kind::Search && in.size() == 1)
      return are_tied(in[0], Expr::read(expr->access, expr));
    if (expr->kind != Node::Kind::Apply) return std::nullopt;
    if (expr->op == Op::Floor) return are_tied(in[0], expr);
    if (expr->op == Op::Less || expr->op == Op::LessEqual || expr->op == Op::Equal)
      return are_tied(in[0], in[1]);
    return std::nullopt;
  }

  ir::Rewriter earlier_;
  std::unordered_map<const Node*, Expr> done_;
};

}  // namespace

std::optional<Expr> left_limit(const Expr& expr, const model::Signals& signals) {
  LeftLimit limit_of(signals);
  const Expr limit = limit_of(expr);
  return limit_of.has_edges ? std::optional(limit) : std::nullopt;
}

}  // namespace orrery::frontend
