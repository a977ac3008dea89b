#include "ensemble/checkpoint.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "ensemble/replication.hpp"
#include "model/evaluator.hpp"

namespace orrery::ensemble {

namespace {

const model::Setting* find_setting(const model::Model& model, int variable) {
  const auto found = std::ranges::find(model.settings, variable, &model::Setting::variable);
  return found != model.settings.end() ? &*found : nullptr;
}

}  // namespace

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
    : model_(model),
      store_(context.store),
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
  std::vector<char> is_whole_state(model.variables.size());
  for (const model::State& state : model.states) {
    const model::Variable& variable = model.variables[state.variable];
    is_whole_state[state.variable] = static_cast<char>(variable.is_named() && state.size == variable.size);
  }
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    const model::Variable& variable = model.variables[i];
    if (variable.lifetime != model::Variable::Lifetime::Rewound || is_whole_state[i] != 0) continue;
    variable.is_named() && variable.size > 0 ? add_assigned_parts(i) : add(variable, 0, variable.size);
  }
}

void Checkpoint::add_assigned_parts(int variable) {
  const model::Variable& array = model_.variables[variable];
  const auto is_known_at_start = [&](const ir::Expr& subscript) {
    bool is_known = true;
    visit(subscript, [&](const ir::Expr& part) {
      is_known =
          is_known && (!part->reads_memory() || find_setting(model_, part->access.variable) != nullptr);
    });
    return is_known;
  };
  std::set<std::pair<std::size_t, std::size_t>> ranges;
  for (const model::Equation& equation : model_.equations) {
    if (equation.variable() != variable || equation.timing != model::Equation::Timing::Discrete) continue;
    const ir::Node& target = equation.target.node();
    if (!target.operands.empty() && is_known_at_start(target.operands[0])) {
      const ir::Expr element = static_cast<double>(target.access.offset) + target.operands[0];
      arrays_.push_back({&store_[array.slot], 0, 1, element});
      continue;
    }
    const ir::Footprint written(target, equation.extents);
    ranges.emplace(written.begin, std::min<std::size_t>(written.end, array.size));
  }
  for (const auto& [begin, end] : ranges) arrays_.push_back({&store_[array.slot], begin, end - begin});
}

void Checkpoint::take_arrays() {
  count_ = 0;
  try {
    for (auto& [symbol, offset, size, element] : arrays_) {
      if (element) {
        offset = static_cast<std::size_t>(ir::evaluate(*element, [&](int setting, std::int64_t /*element*/) {
          return model::Evaluator(model_, store_)(*find_setting(model_, setting));
        }));
      }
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

void Checkpoint::restore(const Saved& saved, const Share& share) const {
  model::Symbol& symbol = *saved.symbol;
  const std::size_t replicas = symbol.replicated ? share.members() : 0;
  if (replicas > 0 && replicas == saved.replicas && saved.elements.size() == symbol.storage->size()) {
    for (const Part& part : arrays_) {
      if (part.symbol->storage == symbol.storage)
        share.copy(saved.elements, *symbol.storage, part.offset, std::max<std::size_t>(part.size, 1));
    }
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
