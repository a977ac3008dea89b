#pragma once

#include <map>
#include <string>
#include <vector>

#include "engines/settings.hpp"
#include "model/model.hpp"
#include "model/store.hpp"
#include "runtime/delay_histories.hpp"
#include "runtime/solver_memory.hpp"

namespace orrery::syntax {
struct Output;
}

namespace orrery::runtime {

class Timetables;

/// The slots of what a segment remembers between runs but the script cannot name, by the names of its
/// variables. They outlast any one model or kernel.
using HiddenSlots = std::map<std::string, int>;

/// What every run of one segment shares.
struct Context {
  /// Where a variable is kept between runs, or null if it is not.
  [[nodiscard]] model::Symbol* home_of(const model::Variable& variable) const {
    using enum model::Variable::Lifetime;
    if (variable.is_named()) return &store[variable.slot];
    return variable.lifetime == Scratch || variable.lifetime == Run ? nullptr : &hidden_symbol(variable.name);
  }
  [[nodiscard]] model::Symbol& hidden_symbol(const std::string& name) const {
    const auto [entry, is_new] = hidden.try_emplace(name);
    if (is_new) entry->second = store.add_hidden(name).slot;
    return store[entry->second];
  }

  model::Store& store;
  const engines::Settings& settings;
  engines::Totals& totals;
  HiddenSlots& hidden;
  DelayHistories* histories = nullptr;
  const std::vector<syntax::Output>* statements = nullptr;  ///< By model::Output::statement
  SolverMemory* solver = nullptr;
  const Timetables* timetables = nullptr;  ///< Without them, no `at` section runs
};

}  // namespace orrery::runtime
