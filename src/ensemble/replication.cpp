#include "ensemble/replication.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <ranges>
#include <utility>

#include "passes/slices.hpp"

namespace orrery::ensemble {
namespace {

using model::Symbol;

/// Below this many replicas, keeping every variable costs little and lets the user look at it.
constexpr std::size_t kHugeEnsemble = 10'000'000;

bool mentions(std::string_view text, std::string_view name) {
  const auto is_in_name = [&](std::size_t i) {
    return i < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[i])) != 0 || text[i] == '_' || text[i] == '$');
  };
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (!is_in_name(at - 1) && !is_in_name(at + name.size())) return true;
  }
  return false;
}

/// The text of the segment's file, without the segment.
std::string rest_of_program(const model::Model& model, int last_line) {
  std::string rest;
  int number = 0;
  for (const auto line : std::views::split(model.where.source->text, '\n')) {
    ++number;
    if (number < model.where.line || number > last_line)
      rest.append(line.begin(), line.end()).push_back('\n');
  }
  return rest;
}

/// A symbol, with the subvectors and equivalent arrays that share its storage.
std::vector<Symbol*> views_of(Symbol& symbol, model::Store& store) {
  if (symbol.storage == nullptr) return {&symbol};
  std::vector<Symbol*> views;
  for (const Symbol& known : store.symbols()) {
    if (known.storage == symbol.storage) views.push_back(&store.symbol(known.name));
  }
  return views;
}

}  // namespace

void forget_unread_variables(model::Model& model, const model::Store& store, int last_line) {
  if (store.replicas < kHugeEnsemble || model.where.source == nullptr) return;
  const std::string rest = rest_of_program(model, last_line);
  const passes::Slices slices(model);
  for (const model::Equation& equation : model.equations) {
    model::Variable& variable = model.variables[equation.variable()];
    const bool is_state = std::ranges::count(model.states, equation.variable(), &model::State::variable) > 0;
    const bool is_defined = equation.timing == model::Equation::Timing::Continuous &&
                            equation.guard.is_true() && slices.recursive[equation.variable()] == 0;
    if (!is_defined || is_state || !variable.per_lane || !variable.is_named() ||
        store[variable.slot].defined() || mentions(rest, variable.name))
      continue;
    variable.slot = model::kNoSlot;
    variable.lifetime = model::Variable::Lifetime::Run;
  }
}

bool replicate_symbols(const model::Model& model, model::Store& store, ranks::Ranks& ranks) {
  const Share share(store.replicas, ranks);
  bool changed = false;
  for (const model::Variable& variable : model.variables) {
    if (!variable.per_lane || !variable.is_named() || store[variable.slot].replicated) continue;
    Symbol& symbol = store[variable.slot];
    const std::span<const double> values =
        variable.size == 0 ? std::span(&symbol.value, 1) : symbol.storage->span();
    const auto storage = share.allocate(values.size(), variable.where);
    if (std::ranges::any_of(values, [](double value) { return value != 0; })) share.fill(*storage, values);
    for (Symbol* view : views_of(symbol, store)) {
      view->kind = Symbol::Kind::Array;
      view->replicated = changed = true;
      view->storage = storage;
      view->shape.insert(view->shape.begin(), store.replicas);
    }
  }
  if (changed) ++store.generation;
  return changed;
}

std::vector<double> first_replica(const ir::Memory& storage, const Share& share) {
  std::vector<double> values(storage.data(), storage.data() + storage.size() / share.members());
  share.ranks().broadcast(values, share.holder(0));
  return values;
}

void set_replicas(std::size_t count, model::Store& store, ranks::Ranks& ranks, syntax::Location where) {
  // A count is refused unless each replica has room for one number, even if none is stored yet.
  const std::size_t added_per_rank = count > store.replicas ? (count - store.replicas) / ranks.size() : 0;
  model::Store::allocate(static_cast<double>(added_per_rank), where);
  if (count != store.replicas) {
    for (const Symbol& known : store.symbols()) {
      if (!known.replicated) continue;
      const std::vector<double> values = first_replica(*known.storage, {store.replicas, ranks});
      const auto storage = model::Store::allocate(static_cast<double>(values.size()), where);
      std::ranges::copy(values, storage->data());
      for (Symbol* view : views_of(store.symbol(known.name), store)) {
        view->replicated = false;
        view->shape.erase(view->shape.begin());
        view->storage = view->shape.empty() ? nullptr : storage;
        if (view->shape.empty()) view->set(values[0]);
      }
    }
    store.replicas = count;
    ++store.generation;
  }
  // One draw from the script's stream seeds them all, so that a second REPLICATE gives other numbers.
  store.restart_streams();
  if (count > 0) store.random.symmetric();
}

void start_streams(model::Store& store, const Share& share, syntax::Location where) {
  if (store.streams.storage != nullptr) return;
  const ir::Memory& states = *(store.streams.storage = share.allocate(1, where));
  for (std::size_t round = 0; round < share.rounds(); ++round) {
    const Range replicas = share.dealt(round);
    for (std::size_t replica = replicas.begin; replica < replicas.end; ++replica)
      states[replica] = std::bit_cast<double>(store.stream_seed.stream_of(replica));
  }
}

}  // namespace orrery::ensemble
