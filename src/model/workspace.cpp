#include "model/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace orrery::model {
namespace {

constexpr std::array<std::string_view, 14> kSystemVariables = {"t",     "TMAX",   "DT",     "NN",    "MM",
                                                               "scale", "iRow",   "ERMAX",  "ERABS", "ERMIN",
                                                               "DTMAX", "ERRMAX", "CHECKN", "DTMIN"};

}  // namespace

std::size_t Symbol::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

std::size_t Symbol::place_of(std::size_t element) const {
  if (!has_gaps()) return offset + element;
  const std::size_t width = size() / shape[0];
  return element / width * (storage->size() / shape[0]) + offset + element % width;
}

syntax::Error gaps_error(const Symbol& array, syntax::Location where) {
  return {where,
          fmt::format("'{}' is part of a replicated array, and the script cannot compute with it whole",
                      array.name),
          "use its elements, or copy it to an array of its own in the segment"};
}

Workspace::Workspace() {
  for (const std::string_view name : kSystemVariables) symbol(name);
  clear();
}

Symbol& Workspace::symbol(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
  Symbol& added = symbols_.emplace_back();
  added.name = name;
  by_name_[added.name] = &added;
  return added;
}

Symbol* Workspace::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() && found->second->defined() ? found->second : nullptr;
}

syntax::Error Workspace::undefined(std::string_view name, syntax::Location where) const {
  std::vector<std::string> names;
  for (const Symbol& known : symbols_) {
    if (known.defined() || is_system(known.name)) names.push_back(known.name);
  }
  const std::string hint = syntax::suggest(name, names);
  return {where, fmt::format("'{}' is not defined", name),
          hint.empty() ? "give it a value before it is used" : hint};
}

std::shared_ptr<ir::Memory> Workspace::allocate(double elements, syntax::Location where) {
  const double bytes = elements * sizeof(double);
  try {
    if (bytes <= ir::Memory::limit()) return std::make_shared<ir::Memory>(static_cast<std::size_t>(elements));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): reported below, like the limit
  }
  throw syntax::Error(
      where,
      fmt::format("this needs another {:.3g} GB of memory, which makes the total too large", bytes / 1e9),
      fmt::format("all arrays together must fit in {:.3g} GB", ir::Memory::limit() / 1e9));
}

void Workspace::declare(Symbol& array, std::vector<std::size_t> shape, std::shared_ptr<ir::Memory> storage,
                        std::size_t offset, syntax::Location where) {
  if (array.defined()) {
    throw syntax::Error(where, fmt::format("'{}' is already defined", array.name),
                        "choose another name, or `clear` all definitions first");
  }
  array.kind = Symbol::Kind::Array;
  array.shape = std::move(shape);
  array.storage = std::move(storage);
  array.offset = offset;
  if (last_declared_ != nullptr) last_declared_->next_declared = &array;
  last_declared_ = &array;
}

void Workspace::clear() {
  for (Symbol& known : symbols_) {
    // The table of names refers to the name's own characters.
    known.kind = Symbol::Kind::Undefined;
    known.value = 0;
    known.state = known.replicated = false;
    known.storage = nullptr;
    known.shape.clear();
    known.next_declared = nullptr;
  }
  functions.clear();
  submodels.clear();
  blocks.clear();
  last_declared_ = nullptr;
  replicas = 0;
  ++generation;
  symbol("PI").set(std::numbers::pi);
  symbol("scale").value = 1;
  symbol("MM").value = 1;
}

void Workspace::restart_streams() {
  streams.storage = nullptr;
  stream_seed = random;
  stream_seed.symmetric();
}

std::string Workspace::outline() const {
  std::string text;
  text.reserve(32 * symbols_.size());
  const auto add = [&](const auto&... fields) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): addresses are among the fields
    (text.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
  };
  std::map<const ir::Memory*, const Symbol*> owners;
  for (const Symbol& known : symbols_) {
    if (!known.defined()) continue;
    add(&known, known.state, known.replicated, known.shape.size());
    if (known.storage == nullptr) continue;
    const Symbol* owner = owners.try_emplace(known.storage.get(), &known).first->second;
    add(owner, known.storage->size(), known.offset, known.next_declared);
    std::ranges::for_each(known.shape, add);
  }
  for (const auto& [name, function] : functions) add(function);
  for (const auto& [name, submodel] : submodels) add(submodel);
  for (const auto& [name, block] : blocks) add(block);
  add(replicas, random.generator);
  return text;
}

bool Workspace::is_system(std::string_view name) {
  return std::ranges::find(kSystemVariables, name) != kSystemVariables.end();
}

double whole(double x) {
  const double nearest = std::round(x);
  return std::abs(x - nearest) <= 1e-13 * std::max(1.0, std::abs(x)) ? nearest : std::trunc(x);
}

}  // namespace orrery::model
