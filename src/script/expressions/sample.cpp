#include "script/expressions/sample.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/builtins.hpp"

namespace orrery::script {

using Kind = syntax::Expr::Kind;

namespace {

syntax::Error one_number_error(const syntax::Expr& call) {
  const syntax::Expr& argument = call.operands[0];
  const std::string text = to_string(argument);
  const std::string name = argument.kind == Kind::Name || argument.kind == Kind::Element ? text : "x";
  return {call.where,
          fmt::format("'{}' is one number, but {} needs replicas or an array such as history({})", text,
                      call.name, name),
          fmt::format("over the last run's samples, write {}(history({}){})", call.name, name,
                      call.operands.size() > 1 ? ", ..." : "")};
}

}  // namespace

Sample::Sample(const syntax::Expr& expr, Session& session, const Scope& scope)
    : session_(session), where_(expr.where) {
  const Variable variable = expr.kind == Kind::Name ? session.variable(expr.name, scope) : Variable();
  if (variable.symbol != nullptr && variable.is_array() && !variable.owned) {
    array_ = variable.symbol;
  } else {
    computed_.emplace(expr, session, scope);
  }
  if (!find_replicated(expr, scope)) replicated_.clear();
  reads_array_ = reads_array(expr, scope);
}

/// Other than through a subscript or a statistic.
bool Sample::reads_array(const syntax::Expr& expr, const Scope& scope) {
  if (expr.kind == Kind::Element) return false;
  if (expr.kind == Kind::Call && !frontend::is_elementwise(expr) && session_.function(expr.name) == nullptr)
    return false;
  if (expr.kind != Kind::Call && expr.kind != Kind::Number && !expr.name.empty())
    return session_.variable(expr.name, scope).is_array();
  return std::ranges::any_of(expr.operands,
                             [&](const syntax::Expr& operand) { return reads_array(operand, scope); });
}

/// Whether `expr` is elementwise in scalars, of which it notes the replicated ones.
bool Sample::find_replicated(const syntax::Expr& expr, const Scope& scope) {
  switch (expr.kind) {
    case Kind::Name: {
      model::Symbol* symbol = session_.variable(expr.name, scope).symbol;
      if (symbol->replicated && std::ranges::count(replicated_, symbol) == 0) replicated_.push_back(symbol);
      return symbol->shape.size() == (symbol->replicated ? 1U : 0U);
    }
    case Kind::Call:
      if (!frontend::is_elementwise(expr) || session_.function(expr.name) != nullptr) return false;
      break;
    case Kind::Element:
    case Kind::Shift:
    case Kind::Row:
    case Kind::Transpose:
    case Kind::Meet: return false;
    default: break;
  }
  return std::ranges::all_of(expr.operands,
                             [&](const syntax::Expr& operand) { return find_replicated(operand, scope); });
}

std::span<const double> Sample::values(ir::Memory& storage) const {
  if (array_ == nullptr) return (storage = computed_->elements()).span();
  session_.simulator.share().complete(*array_->storage, where_);
  if (!array_->has_gaps()) return array_->elements();
  storage = ir::Memory(array_->size());
  for (std::size_t i = 0; i < storage.size(); ++i) storage[i] = (*array_->storage)[array_->place_of(i)];
  return storage.span();
}

ir::Memory Sample::copy() const {
  ir::Memory storage;
  const std::span<const double> all = values(storage);
  if (storage.size() == 0) std::ranges::copy(all, (storage = ir::Memory(all.size())).data());
  return storage;
}

Sample::Portion Sample::portion(bool may_spread) const {
  if (is_spread() && may_spread) {
    const ensemble::Share share = session_.simulator.share();
    const auto storage = array_ != nullptr
                             ? share.pack(array_->storage, where_)
                             : std::make_shared<ir::Memory>(computed_->own_elements(replicated_));
    return {share, storage->span(), storage};
  }
  const bool is_in_place = array_ != nullptr && !array_->has_gaps();
  const auto storage = is_in_place ? array_->storage : std::make_shared<ir::Memory>(copy());
  session_.simulator.share().complete(*storage, where_);
  const std::span<double> all = is_in_place ? array_->elements() : storage->span();
  if (statistic_ != nullptr && !reads_array_ && all.size() == 1) throw one_number_error(*statistic_);
  return {{all.size(), *alone_}, all, storage};
}

void Sample::Portion::detach() {
  if (storage.use_count() == 1) return;
  auto own = std::make_shared<ir::Memory>(values.size());
  std::ranges::copy(values, own->data());
  values = own->span();
  storage = std::move(own);
}

}  // namespace orrery::script
