#include "frontend/declarations.hpp"

#include <algorithm>
#include <map>

#include "syntax/history.hpp"

namespace orrery::frontend {
namespace {

using Kind = model::Symbol::Kind;

/// Finds the first of the arrays that it is shown which has the same storage.
class Owners {
 public:
  int of(const model::Symbol& array) {
    if (array.storage.use_count() == 1) return array.slot;
    return slots_.try_emplace(array.storage.get(), array.slot).first->second;
  }

 private:
  std::map<const ir::Memory*, int> slots_;
};

}  // namespace

Declarations::Declarations(const Workspace& workspace, const model::Model* model)
    : symbols_(workspace.symbols().size()),
      definitions_(workspace),
      replicas_(workspace.replicas),
      generator_(workspace.random.generator) {
  Owners owners;
  for (const model::Symbol& symbol : workspace.symbols()) {
    if (model != nullptr && syntax::is_derived_name(symbol.name) &&
        std::ranges::count(model->variables, symbol.slot, &model::Variable::slot) == 0)
      continue;
    entries_.push_back({&symbol, symbol.kind, symbol.state});
    if (symbol.kind != Kind::Array) continue;
    arrays_.push_back({&symbol, owners.of(symbol), symbol.replicated, symbol.next_declared,
                       symbol.storage->size(), symbol.offset, symbol.shape});
  }
}

bool Declarations::match(const Workspace& workspace) const {
  const auto is_same = [](const Entry& entry) {
    return entry.symbol->kind == entry.kind && entry.symbol->state == entry.state;
  };
  return std::ranges::all_of(entries_, is_same) &&
         std::ranges::none_of(workspace.symbols_from(symbols_), &model::Symbol::defined) &&
         (arrays_.empty() || arrays_match()) && replicas_ == workspace.replicas &&
         generator_ == workspace.random.generator && definitions_ == workspace;
}

bool Declarations::arrays_match() const {
  Owners owners;
  return std::ranges::all_of(arrays_, [&](const Array& array) {
    const model::Symbol& now = *array.symbol;
    return array.owner == owners.of(now) && array.replicated == now.replicated &&
           array.next_declared == now.next_declared && array.stored == now.storage->size() &&
           array.offset == now.offset && array.shape == now.shape;
  });
}

}  // namespace orrery::frontend
