#include "ensemble/checkpoint.hpp"

#include <algorithm>
#include <utility>

#include "ensemble/replication.hpp"

namespace orrery::ensemble {

Checkpoint::Saved& Checkpoint::add(model::Symbol& symbol, std::size_t offset) {
  if (count_ == saved_.size()) saved_.emplace_back();
  Saved& saved = saved_[count_++];
  saved.symbol = &symbol;
  saved.value = symbol.value;
  saved.offset = offset;
  return saved;
}

void Checkpoint::save(model::Symbol& symbol, std::size_t offset, std::size_t count) {
  Saved& saved = add(symbol, offset);
  if (std::exchange(saved.replicas, 0) > 0 || saved.elements.size() != count)
    saved.elements = ir::Memory(count);
  if (count > 0) std::copy_n(symbol.storage->data() + offset, count, saved.elements.data());
}

void Checkpoint::save_replicas(model::Symbol& symbol, const Share& share, syntax::Location where) {
  const auto has_same_storage = [&](const Saved& other) { return other.symbol->storage == symbol.storage; };
  if (std::ranges::any_of(std::span(saved_).first(count_), has_same_storage)) return;
  Saved& saved = add(symbol, 0);
  const std::size_t size = symbol.storage->size();
  if (std::exchange(saved.replicas, share.members()) != share.members() || saved.elements.size() != size) {
    saved.elements = {};
    saved.elements = std::move(*share.allocate(size / share.members(), where));
  }
  share.copy(*symbol.storage, saved.elements);
}

Checkpoint::Checkpoint(const model::Model& model, const runtime::Context& context)
    : store_(context.store),
      ranks_(*context.settings.ranks),
      where_(model.where),
      scalars_{{&store_[model::kTime]}, {&store_[model::kStep]}} {
  const auto add = [&](const model::Variable& variable, std::size_t offset, std::size_t size) {
    model::Symbol* symbol = context.home_of(variable);
    if (size == 0 && !model.is_replicated) return scalars_.push_back({symbol});
    arrays_.push_back({symbol, offset, size});
  };
  for (const model::State& state : model.states) {
    if (model.variables[state.variable].is_named())
      add(model.variables[state.variable], state.offset, state.size);
  }
  for (const model::Variable& variable : model.variables) {
    if (variable.lifetime == model::Variable::Lifetime::Rewound) add(variable, 0, variable.size);
  }
}

void Checkpoint::take_arrays() {
  count_ = 0;
  try {
    for (const auto& [symbol, offset, size] : arrays_) {
      // A hidden array has no storage before its first run.
      const std::size_t stored = symbol->storage ? std::min(size, symbol->storage->size()) : 0;
      symbol->replicated ? save_replicas(*symbol, share(), where_) : save(*symbol, offset, stored);
    }
  } catch (const std::bad_alloc&) {
    count_ = 0;
    throw syntax::Error(where_, "there is not enough memory to keep the initial states for `reset`");
  }
}

void Checkpoint::restore() const {
  for (const Scalar& scalar : scalars_) {
    scalar.symbol->value = scalar.saved;
    if (scalar.symbol->storage != nullptr) [[unlikely]]
      restore({.symbol = scalar.symbol, .value = scalar.saved}, share());
  }
  for (const Saved& saved : std::span(saved_).first(count_)) restore(saved, share());
}

void Checkpoint::restore(const Saved& saved, const Share& share) {
  model::Symbol& symbol = *saved.symbol;
  const std::size_t replicas = symbol.replicated ? share.members() : 0;
  if (replicas > 0 && replicas == saved.replicas && saved.elements.size() == symbol.storage->size()) {
    share.copy(saved.elements, *symbol.storage);
    return;
  }
  // The symbol may have been allocated since, or the number of replicas changed.
  std::vector<double> first;
  if (saved.replicas > 0) first = first_replica(saved.elements, {saved.replicas, share.ranks()});
  symbol.value = first.empty() ? saved.value : first[0];
  if (symbol.storage == nullptr) return;
  const std::size_t width = symbol.storage->size() / std::max<std::size_t>(replicas, 1);
  if (saved.elements.size() == 0) first.assign(width, saved.value);
  const std::span<const double> values = first.empty() ? saved.elements.span() : first;
  if (saved.offset + values.size() > width) return;
  if (replicas > 0) {
    share.fill(*symbol.storage, values, saved.offset);
  } else {
    std::ranges::copy(values, symbol.storage->data() + saved.offset);
  }
}

}  // namespace orrery::ensemble
