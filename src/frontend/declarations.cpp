#include "frontend/declarations.hpp"

#include <algorithm>
#include <map>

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

Declarations::Declarations(const Workspace& workspace)
    : definitions_(workspace), replicas_(workspace.replicas), generator_(workspace.random.generator) {
  Owners owners;
  for (const model::Symbol& symbol : workspace.symbols()) {
    entries_.push_back({&symbol, symbol.kind, symbol.state});
    if (symbol.kind != Kind::Array) continue;
    arrays_.push_back({owners.of(symbol), symbol.replicated, symbol.next_declared, symbol.storage->size(),
                       symbol.offset, symbol.shape});
  }
}

bool Declarations::match(const Workspace& workspace) const {
  Owners owners;
  auto array = arrays_.begin();
  for (const auto& [symbol, kind, state] : entries_) {
    if (symbol->kind != kind || symbol->state != state) return false;
    if (kind != Kind::Array) continue;
    if (array->owner != owners.of(*symbol) || array->replicated != symbol->replicated ||
        array->next_declared != symbol->next_declared || array->stored != symbol->storage->size() ||
        array->offset != symbol->offset || array->shape != symbol->shape)
      return false;
    ++array;
  }
  const auto& symbols = workspace.symbols();
  return std::none_of(symbols.begin() + std::ssize(entries_), symbols.end(),
                      std::mem_fn(&model::Symbol::defined)) &&
         replicas_ == workspace.replicas && generator_ == workspace.random.generator &&
         definitions_ == workspace;
}

}  // namespace orrery::frontend
