// Interpolation in tables: interp, func1 and func2.

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "frontend/builtins.hpp"
#include "frontend/missing.hpp"
#include "frontend/translator.hpp"
#include "model/formulas.hpp"

namespace orrery::frontend {
namespace {

using syntax::Error;

/// Entry `position + shift` of a vector.
Expr entry(const Operand& vector, const Expr& position, std::int64_t shift = 0) {
  const ir::Access& all = vector.value->access;
  return Expr::read({.variable = all.variable, .offset = all.offset + shift, .lookup_stride = 1}, position);
}

/// The interval of a table in which x lies.
Expr interval_of(const Operand& abscissas, const Expr& x, syntax::Location where) {
  if (abscissas.extents[0] < 2) throw Error(where, "a table needs at least two points");
  return Expr::search(entry(abscissas, 0.0)->access, abscissas.extents[0], x);
}

/// The script's array that a vector reads, perhaps as the input of a block. Null for a computed signal.
model::Symbol* array_behind(const Operand& vector, const Model& model, Workspace& workspace) {
  const ir::Access& access = vector.value->access;
  const Variable& variable = model.variables[access.variable];
  if (!variable.is_named()) return nullptr;
  const auto is_it = [&](const model::Symbol& array) {
    return array.storage == workspace[variable.slot].storage && std::cmp_equal(array.offset, access.offset) &&
           array.size() == vector.size() * (variable.per_lane ? array.shape[0] : 1);
  };
  if (is_it(workspace[variable.slot])) return &workspace[variable.slot];
  const auto& symbols = workspace.symbols();
  const auto found = std::ranges::find_if(symbols, is_it);
  return found != symbols.end() ? &workspace[found->slot] : nullptr;
}

/// The nearest rows with an ordinate below and above an interval, or twice the same if one side has none.
/// `greatest` takes the maximum of an expression over all rows.
std::array<Expr, 2> complete_rows_around(const Expr& interval, const Operand& ordinates,
                                         const std::function<Expr(const Expr&)>& greatest,
                                         const Expr& interval_for_each_row) {
  const Expr row = to_real(Expr::index(0));
  const auto rows = static_cast<double>(ordinates.size());
  const Expr is_present = !is_missing(ordinates.value);
  const Expr is_below = row <= interval_for_each_row;
  const Expr below = greatest(select(is_present && is_below, row, -1.0));
  const Expr above = -greatest(select(is_present && !is_below, -row, -rows));
  const Expr low = select(below >= 0.0, below, select(above < rows, above, interval));
  return {low, select(above < rows, above, low)};
}

}  // namespace

void Translator::require_rising(const syntax::Expr& name, const Operand& abscissas) {
  const model::Symbol* table = array_behind(vector_named(name), model_, workspace_);
  if (table == nullptr) return;
  frontend::require_rising(*table, name.where, abscissas.size());
  tables_.push_back({table->slot, abscissas.size(), name.where});
}

Operand Translator::table_lookup(const syntax::Expr& expr) {
  const Operand x = stored(operand(expr.operands[0]));
  Operand abscissas = vector_named(expr.operands[1]);
  Operand ordinates = vector_named(expr.operands.back());
  common_shape(std::array{abscissas, ordinates}, expr.where);
  const auto fixed_array = [&](const Operand& column) {
    const int variable = column.value->access.variable;
    const bool is_fixed = !model_.variables[variable].per_lane && !may_change(variable);
    return is_fixed ? array_behind(column, model_, workspace_) : nullptr;
  };
  const TableColumns table = {fixed_array(abscissas), fixed_array(ordinates)};
  if (expr.name == "func1") {
    ir::Access second_half = ordinates.value->access;
    second_half.offset += abscissas.extents[0] /= 2;
    ordinates = abscissas.with(Expr::read(second_half));
  }
  require_rising(expr.operands[1], abscissas);

  // A table that stays as it is loses its incomplete rows before the run. Others are searched at each call.
  bool has_gaps = workspace_.has_missing;
  if (has_gaps && table[0] != nullptr && table[1] != nullptr) {
    has_gaps = expr.name == "func1" && std::ranges::any_of(table[0]->elements(), syntax::is_missing);
    if (const TableColumns complete = expr.name == "func1" ? table : bridged(table, workspace_, expr.where);
        complete != table) {
      abscissas = view(*complete[0]);
      ordinates = view(*complete[1]);
    }
  }
  const Expr j = interval_of(abscissas, x.value, expr.where);
  if (!has_gaps || x.rank == 2) {
    return x.with(model::formulas::between(x.value, entry(abscissas, j), entry(abscissas, j, 1),
                                           entry(ordinates, j), entry(ordinates, j, 1)));
  }
  const Operand interval = stored(x.with(j));
  const auto greatest = [&](const Expr& terms) {
    return reduce(ir::Op::Max, {terms, x.rank + 1, {abscissas.extents[0], x.extents[0]}}).value;
  };
  const auto [low, high] = complete_rows_around(interval.value, ordinates, greatest,
                                                (x.rank > 0 ? as_row(interval) : interval).value);
  const Expr value = model::formulas::between(x.value, entry(abscissas, low), entry(abscissas, high),
                                              entry(ordinates, low), entry(ordinates, high));
  // The search for the interval needs every abscissa.
  return x.with(select(greatest(indicator(is_missing(abscissas.value))) > 0.0, syntax::kMissing, value));
}

Operand Translator::table_lookup_2d(const syntax::Expr& expr) {
  const std::array inputs = {stored(operand(expr.operands[0])), stored(operand(expr.operands[1]))};
  const Operand matrix = matrix_named(expr.operands[2]);
  const Operand values = vector_named(expr.operands[2]);
  const Operand xs = vector_named(expr.operands[3]);
  const Operand ys = vector_named(expr.operands[4]);
  if (matrix.extents != std::array{xs.extents[0], ys.extents[0]}) {
    throw Error(expr.where, fmt::format("the table is {}, but has {} and {} breakpoints", matrix.describe(),
                                        xs.extents[0], ys.extents[0]));
  }
  require_rising(expr.operands[3], xs);
  require_rising(expr.operands[4], ys);
  const Expr i = interval_of(xs, inputs[0].value, expr.where);
  const Expr k = interval_of(ys, inputs[1].value, expr.where);
  const std::int64_t columns = ys.extents[0];
  const Expr corner = fma(i, static_cast<double>(columns), k);
  const auto along_row = [&](std::int64_t row) {
    return model::formulas::between(inputs[1].value, entry(ys, k), entry(ys, k, 1),
                                    entry(values, corner, row * columns),
                                    entry(values, corner, row * columns + 1));
  };
  return common_shape(inputs, expr.where)
      .with(model::formulas::between(inputs[0].value, entry(xs, i), entry(xs, i, 1), along_row(0),
                                     along_row(1)));
}

}  // namespace orrery::frontend
