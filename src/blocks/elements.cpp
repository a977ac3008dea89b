#include "blocks/elements.hpp"

namespace orrery::blocks {
namespace {

using ir::Expr;

Expr in_pass(const Expr& expr, std::int64_t i, std::int64_t k) {
  return ir::Rewriter([&](const Expr& node) {
    if (node->kind == ir::Node::Kind::Index) return Expr::integer(node->detail == 0 ? i : k);
    if (node->kind != ir::Node::Kind::Read) return node;
    const ir::Access& all = node->access;
    if (!all.reaches(i, k)) return Expr(0.0);
    return with_access(node, {.variable = all.variable,
                              .offset = all.offset + all.strides[0] * i + all.strides[1] * k,
                              .lookup_stride = all.lookup_stride});
  })(expr);
}

/// In halves, which keeps the expression shallow.
Expr reduced(const ir::Assignment& assignment, ir::Op op, std::int64_t first, std::int64_t count,
             std::int64_t k) {
  if (count == 1) return in_pass(assignment.value, first, k);
  const std::int64_t half = count / 2;
  return Expr::apply(
      op, {reduced(assignment, op, first, half, k), reduced(assignment, op, first + half, count - half, k)});
}

}  // namespace

void for_each_element(const ir::Assignment& assignment,
                      const std::function<void(const Expr&, const Expr&)>& visitor) {
  const auto [rows, columns] = assignment.extents;
  for (std::int64_t k = 0; k < columns; ++k) {
    if (assignment.reduction) {
      visitor(in_pass(assignment.target, 0, k), reduced(assignment, *assignment.reduction, 0, rows, k));
      continue;
    }
    for (std::int64_t i = 0; i < rows; ++i)
      visitor(in_pass(assignment.target, i, k), in_pass(assignment.value, i, k));
  }
}

}  // namespace orrery::blocks
