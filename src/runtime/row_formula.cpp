#include "runtime/row_formula.hpp"

#include <algorithm>
#include <utility>

#include "ir/frame.hpp"
#include "model/formulas.hpp"
#include "passes/marks.hpp"

namespace orrery::runtime {
namespace {

using ir::Expr;

enum Function : std::uint8_t { kPrepare, kEvaluate };

Expr column(int columns, std::size_t number) {
  const auto offset = static_cast<std::int64_t>(number * RowFormula::kBatch);
  return Expr::read({.variable = columns, .offset = offset, .strides = {1, 0}});
}

/// The Store keeps a replicated variable as one array, replica by replica.
Expr in_replica(const ir::Node& read, const model::Variable& variable, const Expr& replica) {
  Expr place = (replica - 1.0) * static_cast<double>(std::max<std::size_t>(variable.size, 1));
  if (!read.operands.empty())
    place = fma(read.operands[0], static_cast<double>(read.access.lookup_stride), place);
  return Expr::read({.variable = read.access.variable, .offset = read.access.offset, .lookup_stride = 1},
                    place);
}

ir::Function function_of(const std::vector<model::Equation>& equations,
                         std::span<const ir::Storage> storage) {
  ir::Builder code("rows");
  ir::Frame frame(code, storage);
  frame.run(passes::pointers_to(equations));
  frame.save();
  return code.finish();
}

}  // namespace

RowFormula::RowFormula(const model::Model& model, const model::Timetable& timetable,
                       const model::Store& store, std::span<const Expr> expressions)
    : columns_((2 + expressions.size()) * kBatch), scalars_(model.variables.size()) {
  // Spare places of a batch must be in range too.
  std::fill_n(columns_.data(), 2 * kBatch, 1.0);
  std::vector<ir::Storage> storage;
  buffers_.push_back(scalars_.data());
  for (const model::Variable& variable : model.variables) {
    const model::Symbol* symbol = variable.is_named() ? &store[variable.slot] : nullptr;
    const ir::Memory* values = symbol != nullptr ? symbol->storage.get() : nullptr;
    scalars_[storage.size()] = symbol != nullptr ? symbol->value : 0;
    storage.push_back({.size = values != nullptr ? values->size() : variable.size});
    buffers_.push_back(values != nullptr ? values->data() : nullptr);
  }
  for (const model::Equation& equation : timetable.preparations) {
    ir::Storage& result = storage[equation.variable()];
    result.written = true;
    buffers_[equation.variable() + 1] = prepared_.emplace_back(result.size).data();
  }
  const auto columns = static_cast<int>(storage.size());
  storage.push_back({.size = columns_.size(), .written = true});
  buffers_.push_back(columns_.data());

  ir::Rewriter in_batch([&](const Expr& expr) {
    if (expr->kind != ir::Node::Kind::Read) return expr;
    const int variable = expr->access.variable;
    if (variable == timetable.row) return column(columns, 0);
    if (variable == model.signals.replica) return column(columns, 1);
    if (model.variables[variable].per_lane)
      return in_replica(expr.node(), model.variables[variable], column(columns, 1));
    const auto setting = std::ranges::find(model.settings, variable, &model::Setting::variable);
    if (setting == model.settings.end()) return expr;
    return clamp(model::formulas::whole_count(setting->value), Expr(setting->lowest), Expr(setting->highest));
  });
  std::vector<model::Equation> preparations = timetable.preparations;
  for (model::Equation& equation : preparations) equation.rewrite(in_batch);
  std::vector<model::Equation> results;
  for (const Expr& expr : expressions) {
    results.push_back(model::equation(column(columns, 2 + results.size()),
                                      in_batch(expr->type == ir::Type::Bool ? indicator(expr) : expr), kBatch,
                                      model::Equation::Timing::Once));
  }
  module_.functions = {function_of(preparations, storage), function_of(results, storage)};
  code_ = backend::interpret(module_);
  code_->run(kPrepare, buffers_.data());
}

std::size_t RowFormula::run() {
  if (count_ > 0) code_->run(kEvaluate, buffers_.data());
  return std::exchange(count_, 0);
}

std::vector<double> tabulate(RowFormula& formula, Along along, std::size_t count) {
  std::vector<double> values;
  values.reserve(count);
  for (std::size_t i = 1; i <= count; ++i) {
    const auto number = static_cast<double>(i);
    if (!(along == Along::Rows ? formula.add(number, 1) : formula.add(1, number)) && i < count) continue;
    for (std::size_t pair = 0, pairs = formula.run(); pair < pairs; ++pair)
      values.push_back(formula.result(0, pair));
  }
  return values;
}

}  // namespace orrery::runtime
