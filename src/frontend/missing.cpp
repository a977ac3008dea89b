#include "frontend/missing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "frontend/builtins.hpp"

namespace orrery::frontend {
namespace {

using ir::Expr;
using ir::Op;
using Kind = ir::Node::Kind;

/// Works out from the values that an expression reads whether it is missing. Nothing stands for never.
class Absence {
 public:
  using Verdict = std::optional<Expr>;

  Verdict of(const Expr& value) {
    visit(value, [this](const Expr& expr) { known_.emplace(&expr.node(), judge(expr)); });
    return known(value);
  }

 private:
  static Verdict either(const Verdict& a, const Verdict& b) { return a && b ? *a || *b : (a ? a : b); }
  static Verdict only_if(const Expr& condition, const Verdict& verdict) {
    return verdict ? Verdict(condition && *verdict) : std::nullopt;
  }

  [[nodiscard]] const Verdict& known(const Expr& expr) const { return known_.at(&expr.node()); }

  [[nodiscard]] Verdict judge(const Expr& expr) const {
    const ir::Operands& in = expr->operands;
    if (const std::optional<double> number = expr.number())
      return syntax::is_missing(*number) ? Verdict(Expr::truth(true)) : std::nullopt;
    // `missing` itself looks at bits.
    if (expr->type == ir::Type::Int) return std::nullopt;
    const bool is_operation = expr->kind == Kind::Apply;
    if (is_operation && expr->op == Op::Select)
      return either(known(in[0]), either(only_if(in[0], known(in[1])), only_if(!in[0], known(in[2]))));
    Verdict verdict = expr->kind == Kind::Read ? Verdict(is_missing(expr)) : std::nullopt;
    for (const Expr& operand : in) verdict = either(verdict, known(operand));
    if (!is_operation || (expr->op != Op::And && expr->op != Op::Or)) return verdict;
    for (const Expr& operand : in) {
      const Expr leaves_open = expr->op == Op::And ? operand : !operand;
      verdict = only_if(either(leaves_open, known(operand)).value_or(leaves_open), verdict);
    }
    return verdict;
  }

  std::unordered_map<const ir::Node*, Verdict> known_;
};

bool is_complete(std::span<const double> xs, std::span<const double> ys, std::size_t row) {
  return !syntax::is_missing(xs[row]) && !syntax::is_missing(ys[row]);
}

/// Returns nothing if no row is complete.
std::optional<TableColumns> copy_complete_rows(TableColumns table, Workspace& workspace) {
  const std::array columns = {table[0]->elements(), table[1]->elements()};
  std::size_t count = 0;
  for (std::size_t row = 0; row < columns[0].size(); ++row)
    count += is_complete(columns[0], columns[1], row) ? 1 : 0;
  std::size_t& known =
      workspace.complete_rows.try_emplace({table[0]->slot, table[1]->slot}, count).first->second;
  if (std::exchange(known, count) != count) {
    ++workspace.gap_changes;
    ++workspace.generation;
  }
  if (count == 0) return std::nullopt;
  if (count == columns[0].size()) return table;

  const TableColumns copies = {&workspace.hidden_symbol(table[0]->name + " with " + table[1]->name),
                               &workspace.hidden_symbol(table[1]->name + " at " + table[0]->name)};
  // A search needs two rows, so a lone one is repeated.
  const std::size_t length = std::max<std::size_t>(count, 2);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    model::Symbol& copy = *copies[i];
    if (copy.storage == nullptr || copy.storage->size() != length) {
      copy.storage = Workspace::allocate(static_cast<double>(length), {});
      copy.kind = model::Symbol::Kind::Array;
      copy.shape = {length};
    }
    double* next = copy.storage->data();
    for (std::size_t row = 0; row < columns[i].size(); ++row) {
      if (is_complete(columns[0], columns[1], row)) *next++ = columns[i][row];
    }
    if (count == 1) *next = next[-1];
  }
  return copies;
}

bool can_be_bridged(TableColumns table) {
  const auto is_plain = [](const model::Symbol* column) {
    return column->kind == model::Symbol::Kind::Array && !column->replicated;
  };
  return std::ranges::all_of(table, is_plain) && table[0]->size() == table[1]->size();
}

}  // namespace

Expr as_observation(const Expr& value) {
  if (value->kind == Kind::Read && value->operands.empty()) return value;
  const Absence::Verdict is_absent = Absence().of(value);
  return is_absent ? select(*is_absent, syntax::kMissing, value) : value;
}

double interpolate_across_gaps(double x, std::span<const double> abscissas,
                               std::span<const double> ordinates) {
  std::optional<std::size_t> below;
  std::optional<std::size_t> above;
  // Bisection, in which a probe moves on to the next complete row.
  for (std::size_t first = 0, end = abscissas.size(); first < end;) {
    const std::size_t middle = first + (end - first) / 2;
    std::size_t row = middle;
    while (row < end && !is_complete(abscissas, ordinates, row)) ++row;
    if (row < end && !(x < abscissas[row])) {
      below = row;
      first = row + 1;
    } else {
      if (row < end) above = row;
      end = middle;
    }
  }
  if (syntax::is_missing(x) || (!below && !above)) return syntax::kMissing;
  if (!below || !above) return ordinates[below.value_or(above.value_or(0))];
  return interpolate(x, std::array{abscissas[*below], abscissas[*above]},
                     std::array{ordinates[*below], ordinates[*above]});
}

TableColumns bridged(TableColumns table, Workspace& workspace, syntax::Location where) {
  if (!workspace.has_missing || !can_be_bridged(table)) return table;
  if (const std::optional<TableColumns> complete = copy_complete_rows(table, workspace)) return *complete;
  throw syntax::Error(
      where, fmt::format("no row has a value of both '{}' and '{}'", table[0]->name, table[1]->name));
}

void renew_bridges(Workspace& workspace) {
  for (const auto& [slots, count] : workspace.complete_rows) {
    const TableColumns table = {&workspace[slots[0]], &workspace[slots[1]]};
    if (can_be_bridged(table)) copy_complete_rows(table, workspace);
  }
}

}  // namespace orrery::frontend
