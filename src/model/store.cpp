#include "model/store.hpp"
#include "syntax/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace orrery::model {
namespace {

/// In the order of SystemSlot.
constexpr std::array<std::string_view, kPi> kSystemVariables = {"t",     "TMAX",   "DT",     "NN",    "MM",
                                                                "scale", "iRow",   "ERMAX",  "ERABS", "ERMIN",
                                                                "DTMAX", "ERRMAX", "CHECKN", "DTMIN"};

}  // namespace

Store::Store() {
  for (const std::string_view name : kSystemVariables) symbol(name);
  symbol("PI");
  clear();
}

Store::Store(const Store& other)
    : rule(other.rule),
      random(other.random),
      replicas(other.replicas),
      stream_seed(other.stream_seed),
      streams(other.streams) {
  for (const Symbol* original : other.by_slot_) {
    const auto named = other.by_name_.find(original->name);
    const bool is_named = named != other.by_name_.end() && named->second == original;
    (is_named ? symbol(original->name) : add_hidden(original->name)).assign(*original);
  }
}

Symbol& Store::add(std::deque<Symbol>& symbols, std::string_view name) {
  const auto slot = static_cast<int>(by_slot_.size());
  Symbol& added =
      symbols.emplace_back(std::string(name), slot, slot < kFlatSlots ? &scalars_[slot] : nullptr);
  by_slot_.push_back(&added);
  return added;
}

Symbol& Store::symbol(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
  Symbol& added = add(named_, name);
  by_name_[added.name] = &added;
  by_number_.push_back(&added);
  return added;
}

Symbol* Store::look_up(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

syntax::Error Store::undefined(std::string_view name, syntax::Location where) const {
  if (syntax::is_history_name(name)) {
    return {
        where, fmt::format("no run has left samples for {}", name),
        "it needs a `drun` before it, and a number of that segment such as x or x[2], not x[i], 2*x or an "
        "argument passed by value; of replicas, take a statistic such as `m = mean(x)` after OUT, and then "
        "history(m)"};
  }
  std::vector<std::string> names;
  for (const Symbol& known : named_) {
    if (known.defined() || is_system(known.name)) names.push_back(known.name);
  }
  const std::string hint = syntax::suggest(name, names);
  return {where, fmt::format("'{}' is not defined", name),
          hint.empty() ? "give it a value before it is used" : hint};
}

std::shared_ptr<ir::Memory> Store::allocate(double elements, syntax::Location where) {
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

void Store::declare(Symbol& array, std::vector<std::size_t> shape, std::shared_ptr<ir::Memory> storage,
                    std::size_t offset, syntax::Location where) {
  if (array.defined()) {
    throw syntax::Error(where, fmt::format("'{}' is already defined", array.name),
                        "choose another name, or `clear` all definitions first");
  }
  array.kind = Symbol::Kind::Array;
  array.shape = std::move(shape);
  array.storage = std::move(storage);
  array.offset = offset;
  if (last_declared_ != nullptr) last_declared_->next_declared = array.slot;
  last_declared_ = &array;
}

void Store::clear() {
  for (Symbol* known : by_number_) {
    if (known->kind == Symbol::Kind::Array || known->state) known->undefine();
    known->kind = Symbol::Kind::Undefined;
    known->value = 0;
  }
  last_declared_ = nullptr;
  replicas = 0;
  ++generation;
  (*this)[kPi].set(std::numbers::pi);
  scalars_[kScale] = scalars_[kOutputPeriod] = 1;
}

void Store::restart_streams() {
  streams.storage = nullptr;
  stream_seed = random;
  stream_seed.symmetric();
}

bool Store::is_system(std::string_view name) {
  return std::ranges::find(kSystemVariables, name) != kSystemVariables.end();
}

double whole(double x) {
  const double nearest = std::round(x);
  return std::abs(x - nearest) <= 1e-13 * std::max(1.0, std::abs(x)) ? nearest : std::trunc(x);
}

}  // namespace orrery::model
