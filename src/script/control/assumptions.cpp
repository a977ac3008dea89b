#include "script/control/assumptions.hpp"

#include <tuple>

namespace orrery::script {
namespace {

constexpr std::size_t kUsualNames = 3;

/// All that a tree may keep of a variable.
auto layout_of(const Variable& variable) {
  const model::Symbol& symbol = *variable.symbol;
  const double* const first = symbol.storage ? symbol.storage->data() : nullptr;
  return std::tuple(&symbol, variable.type, symbol.kind, symbol.replicated, first, first ? symbol.offset : 0);
}

}  // namespace

void Assumptions::add(const Variable& variable, const Scope& typed) {
  model::Symbol* const symbol = variable.symbol;
  // Its tree may have fetched what other ranks hold, which is soon out of date.
  if (symbol->replicated) return add([] { return false; });
  if (variable.type == Variable::Type::Real && !variable.is_array()) {
    numbers_.reserve(kUsualNames);
    if (numbers_.empty() || numbers_.back().symbol != symbol) numbers_.push_back({symbol, symbol->defined()});
    return;
  }
  // A complex variable's symbol may be gone, so it is found by its name.
  add([&typed, name = symbol->name, real = variable.owned ? nullptr : symbol, layout = layout_of(variable),
       shape = symbol->shape] {
    const auto found = typed.find(name);
    const Variable now = found != typed.end() ? found->second : Variable{real};
    return now.symbol != nullptr && layout_of(now) == layout && now.symbol->shape == shape;
  });
}

}  // namespace orrery::script
