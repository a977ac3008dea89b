// Resolves names, subscripts and pattern rows.

#include <fmt/core.h>

#include <algorithm>

#include "frontend/flattening/flattener.hpp"
#include "frontend/translator.hpp"
#include "model/evaluator.hpp"
#include "model/formulas.hpp"
#include "syntax/history.hpp"

namespace orrery::frontend {

using syntax::Error;

std::span<const std::size_t> Translator::shape_of(const model::Symbol& symbol) const {
  return std::span(symbol.shape).subspan(copies_of(symbol) > 0 ? 1 : 0);
}

std::size_t Translator::copies_of(const model::Symbol& symbol) const {
  return options_.replicated && symbol.replicated ? symbol.shape[0] : 0;
}

std::string Operand::describe() const {
  if (rank == 0) return "a number";
  if (rank == 1) return fmt::format("a vector of {}", extents[0]);
  return fmt::format("a {} by {} matrix", extents[0], extents[1]);
}

ir::Access Operand::dense(int variable) const {
  if (rank == 2) return {.variable = variable, .strides = {extents[1], 1}};
  return {.variable = variable, .strides = {rank, 0}};
}

int Translator::variable_of(model::Symbol& symbol) {
  const bool is_array = !shape_of(symbol).empty();
  const std::size_t columns = shape_of(symbol).size() == 2 && !symbol.replicated ? symbol.shape[1] : 0;
  const auto [entry, is_new] =
      variables_.try_emplace(is_array ? static_cast<void*>(symbol.storage.get()) : &symbol, 0);
  if (is_new) {
    const std::size_t size =
        is_array ? symbol.storage->size() / std::max<std::size_t>(copies_of(symbol), 1) : 0;
    entry->second = model_.add({.name = symbol.name,
                                .where = where_,
                                .size = size,
                                .slot = symbol.slot,
                                .named_offset = symbol.offset,
                                .named_size = symbol.size() / std::max<std::size_t>(copies_of(symbol), 1),
                                .columns = size == symbol.size() ? columns : 0,
                                .per_lane = copies_of(symbol) > 0});
  }
  Variable& variable = model_.variables[entry->second];
  if (variable.slot != symbol.slot) variable.columns = 0;
  return entry->second;
}

int Translator::hidden(const std::string& purpose, Lifetime lifetime, std::size_t size) {
  const int variable = model_.add(purpose, lifetime, size);
  model_.variables[variable].where = where_;
  return variable;
}

model::Symbol& Translator::array_named(const syntax::Expr& name) {
  if (name.name.empty() || name.kind == syntax::Expr::Kind::Call)
    throw Error(name.where, "expected the name of an array");
  model::Symbol* symbol = workspace_.find(name.name);
  if (symbol == nullptr) {
    const Error error = workspace_.undefined(name.name, name.where);
    throw error.hint.starts_with("did") ? error
                                        : Error(name.where, error.message, "declare it with ARRAY or STATE");
  }
  if (shape_of(*symbol).empty()) {
    throw Error(name.where, fmt::format("'{}' is a number, not an array", name.name),
                "declare arrays with ARRAY or STATE");
  }
  return *symbol;
}

Operand Translator::view(model::Symbol& array) {
  if (array.has_gaps() && !options_.replicated) throw model::gaps_error(array, where_);
  const auto shape = shape_of(array);
  ir::Access access{
      .variable = variable_of(array), .offset = static_cast<std::int64_t>(array.offset), .strides = {1, 0}};
  const auto size = static_cast<std::int64_t>(array.size() / std::max<std::size_t>(copies_of(array), 1));
  if (shape.size() != 2) return {Expr::read(access), 1, {size, 1}};
  const auto columns = static_cast<std::int64_t>(shape[1]);
  access.strides = {columns, 1};
  return {Expr::read(access), 2, {size / columns, columns}};
}

Operand Translator::array_or_signal(const syntax::Expr& name) {
  const std::optional<Operand> signal = block_name(name);
  if (!signal) return view(array_named(name));
  if (signal->rank == 0) throw Error(name.where, fmt::format("'{}' is a number, not an array", name.name));
  return *signal;
}

Operand Translator::vector_named(const syntax::Expr& name) {
  const Operand array = array_or_signal(name);
  ir::Access access = array.value->access;
  access.strides = {1, 0};
  model_.variables[access.variable].columns = 0;
  return {Expr::read(access), 1, {static_cast<std::int64_t>(array.size()), 1}};
}

Operand Translator::matrix_named(const syntax::Expr& name) {
  Operand matrix = array_or_signal(name);
  if (matrix.rank != 2)
    throw Error(name.where, fmt::format("'{}' must be a matrix, but is {}", name.name, matrix.describe()));
  return matrix;
}

Operand Translator::named(const syntax::Expr& name) {
  if (const std::optional<Operand> signal = block_name(name)) return *signal;
  if (const auto argument = arguments_.find(name.name); argument != arguments_.end()) return argument->second;
  model::Symbol& symbol = workspace_.symbol(name.name);
  if (!shape_of(symbol).empty()) return view(symbol);
  if (symbol.defined() || assigned_.contains(&symbol) || Workspace::is_system(name.name)) {
    return {Expr::read(variable_of(symbol))};
  }
  if (name.name == "replica" && options_.replicated) return {Expr::read(model_.signals.replica)};
  std::vector<std::string> computed;
  computed.reserve(computed_.size());
  for (const model::Symbol* other : computed_) computed.push_back(other->name);
  const Error error = workspace_.undefined(name.name, name.where);
  if (name.name.find('.') != std::string::npos) {
    throw Error(name.where, fmt::format("no block above has a number '{}'", name.name),
                "y.e is the signal e in the block whose call defines y");
  }
  if (error.hint.starts_with("did") || syntax::is_history_name(name.name)) throw Error(error);
  if (flattener_ != nullptr && flattener_->is_in_block())
    throw Error(name.where, error.message, flattener_->hint_for(name.name));
  const std::string hint = syntax::suggest(name.name, computed);
  throw Error(name.where, error.message,
              hint.empty()
                  ? "set it in the script, or assign it earlier in the segment; statements run in order"
                  : hint);
}

Expr Translator::setting(const syntax::Expr& expr, const std::string& what, double lowest, double highest,
                         bool may_vary) {
  const Expr value = scalar(expr);
  const auto is_row = [&](const Expr& part) {
    return part->reads_memory() && row_counts_.contains(part->access.variable);
  };
  bool changes = options_.runs_once && may_change(value);
  visit(value, [&](const Expr& part) { changes = changes || is_row(part); });
  if (changes)
    throw Error(expr.where, what + " cannot change from one pass or row to the next", "use a subscript");
  return setting({.value = value, .lowest = lowest, .highest = highest, .what = what, .where = expr.where},
                 may_vary);
}

Expr Translator::setting(model::Setting setting, bool may_vary) {
  setting.assumed = model::Evaluator(model_, workspace_)(setting);
  if (setting.value.number()) return setting.assumed;
  if (may_vary) setting.variable = hidden("setting", Lifetime::Run);
  model_.settings.push_back(setting);
  return may_vary ? Expr::read(setting.variable) : setting.assumed;
}

bool Translator::is_subscripted_by_replica(const syntax::Expr& expr) const {
  return std::ranges::any_of(expr.operands, [this](const syntax::Expr& subscript) {
    return subscript.name == "replica" && workspace_.find(subscript.name) == nullptr;
  });
}

Expr Translator::element(const syntax::Expr& expr) {
  const Operand array = array_or_signal(expr);
  std::vector<std::size_t> shape(array.extents.begin(), array.extents.begin() + array.rank);
  if (!block_name(expr)) {
    const auto declared = shape_of(array_named(expr));
    shape.assign(declared.begin(), declared.end());
  }
  if (expr.operands.size() != shape.size()) {
    throw Error(expr.where, fmt::format("'{}' takes {} subscript{}, not {}", expr.name, shape.size(),
                                        shape.size() == 1 ? "" : "s", expr.operands.size()));
  }
  Expr position = 0.0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const Expr place = subscript(expr.operands[i], expr.name, shape[i]);
    position = position * static_cast<double>(shape[i]) + (place - 1.0);
  }
  ir::Access access{.variable = array.value->access.variable, .offset = array.value->access.offset};
  if (const auto fixed = position.number()) {
    access.offset += static_cast<std::int64_t>(*fixed);
    return Expr::read(access);
  }
  model_.variables[access.variable].columns = 0;
  access.lookup_stride = 1;
  return Expr::read(access, position);
}

/// To the script, an element of a replicated array without the replica's number is that element of each.
Operand Translator::subscripted(const syntax::Expr& expr) {
  const model::Symbol* array = block_name(expr) ? nullptr : workspace_.find(expr.name);
  if (options_.replicated || array == nullptr || !array->replicated ||
      expr.operands.size() + 1 != array->shape.size())
    return {element(expr)};
  syntax::Expr of_first = expr;
  of_first.operands.insert(of_first.operands.begin(), {.where = expr.where, .number = 1});
  const Expr first = element(of_first);
  const auto replicas = static_cast<std::int64_t>(array->shape[0]);
  ir::Access access = first->access;
  access.strides = {static_cast<std::int64_t>(array->size()) / replicas, 0};
  return {first->operands.empty() ? Expr::read(access) : Expr::read(access, first->operands[0]),
          1,
          {replicas, 1}};
}

Expr Translator::scalar_target(const syntax::Expr& target) {
  if (target.kind == syntax::Expr::Kind::Element) {
    if (!is_subscripted_by_replica(target)) return element(target);
    throw Error(target.where, "a replica cannot assign to its own element of an array",
                "assign to a plain variable, which the script then sees as an array");
  }
  if (target.kind != syntax::Expr::Kind::Name) throw Error(target.where, "expected a variable to assign to");
  if (const auto row = arguments_.find(target.name); row != arguments_.end())
    throw Error(target.where,
                fmt::format("'{}' is the row of this `at`, and cannot be assigned", target.name));
  model::Symbol& symbol = workspace_.symbol(target.name);
  if (!shape_of(symbol).empty()) {
    throw Error(target.where, fmt::format("'{}' is an array", target.name),
                fmt::format("write `Vector {0} = ...`, or assign one element such as {0}[1]", target.name));
  }
  if (target.name == "t")
    throw Error(target.where, "a segment cannot assign to t", "set the start time in the script");
  if (assigned_.insert(&symbol).second) computed_.push_back(&symbol);
  return Expr::read(variable_of(symbol));
}

Operand Translator::pattern_row(const syntax::Expr& expr) {
  const Operand patterns = matrix_named(expr);
  const auto [rows, columns] = patterns.extents;
  const Expr number = Expr::read(variable_of(workspace_.symbol("iRow")));
  fail_if(!(number >= 0.0), "iRow is negative", "iRow selects a pattern's row, and counts from 1");
  const auto last = static_cast<double>(rows - 1);
  const Expr row =
      model::formulas::remainder(max(model::formulas::whole_count(number) - 1.0, 0.0), Expr(last + 1));
  ir::Access access = patterns.value->access;
  access.strides = {1, 0};
  access.lookup_stride = columns;
  model_.variables[access.variable].columns = 0;
  return {Expr::read(access, min(max(row, 0.0), last)), 1, {columns, 1}};
}

}  // namespace orrery::frontend
