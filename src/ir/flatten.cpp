#include "ir/flatten.hpp"

#include <algorithm>

namespace orrery::ir {
namespace {

/// A smaller matrix is likely to meet products, whose rows would be slow to load from wider stores.
constexpr std::int64_t kFewestElements = 256;

/// Whether the column of element i is in [begin, end), by Lemire's test of a remainder: with m = 2^64/columns
/// rounded up, i m mod 2^64 is in [k m, (k + 1) m) for an element of column k.
Expr is_in_columns(std::int64_t begin, std::int64_t end, std::int64_t columns) {
  const Int unit = ~Int{0} / static_cast<Int>(columns) + 1;
  const Expr fraction = int_times(Expr::index(0), Expr::integer(unit));
  Expr is_inside = Expr::truth(true);
  if (begin > 0) is_inside = Expr::apply<Op::IntLess>(Expr::integer(begin * unit - 1), fraction);
  if (end < columns) is_inside = is_inside && Expr::apply<Op::IntLess>(fraction, Expr::integer(end * unit));
  return is_inside;
}

Expr flat_read(const Expr& read, std::int64_t rows, std::int64_t columns) {
  const Access& access = read->access;
  const std::int64_t row_end = std::min(access.end, rows);
  const std::int64_t column_end = std::min(access.column_end, columns);
  if (access.begin >= row_end || access.column_begin >= column_end) return 0.0;
  Access flat{.variable = access.variable,
              .offset = access.offset,
              .strides = {1, 0},
              .lookup_stride = access.lookup_stride,
              .begin = access.begin * columns + access.column_begin};
  if (row_end < rows || column_end < columns) flat.end = (row_end - 1) * columns + column_end;
  Expr value = with_access(read, flat);
  if (!access.is_shifted(1)) return value;
  return select(is_in_columns(access.column_begin, column_end, columns), value, 0.0);
}

}  // namespace

std::optional<Assignment> flattened(const Assignment& assignment) {
  const std::int64_t rows = assignment.extents[0];
  const std::int64_t columns = assignment.extents[1];
  if (rows == 1 || columns == 1 || assignment.reduction || assignment.in_order) return std::nullopt;
  bool is_dense = true;
  bool gains = rows * columns >= kFewestElements;
  const auto check = [&](const Expr& expr) {
    const Access& access = expr->access;
    if (expr->kind == Node::Kind::Index) is_dense = false;
    if (expr->kind != Node::Kind::Read || (access.strides == Access().strides && !access.is_shifted()))
      return;
    is_dense = is_dense && access.strides == std::array<std::int64_t, 2>{columns, 1};
    gains = gains || access.is_shifted();
  };
  visit(assignment.target, check);
  visit(assignment.value, check);
  if (!is_dense || !gains) return std::nullopt;

  Rewriter rewriter([&](const Expr& expr) {
    return expr->kind == Node::Kind::Read && expr->access.strides[1] != 0 ? flat_read(expr, rows, columns)
                                                                          : expr;
  });
  Assignment flat = assignment;
  flat.target = rewriter(assignment.target);
  flat.value = rewriter(assignment.value);
  flat.extents = {rows * columns, 1};
  return flat;
}

}  // namespace orrery::ir
