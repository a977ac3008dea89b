#pragma once

#include <functional>
#include <map>
#include <string>

#include "model/store.hpp"
#include "syntax/segment.hpp"

namespace orrery::frontend {

struct Definitions {
  template <class Node>
  using ByName = std::map<std::string, const Node*, std::less<>>;

  ByName<syntax::Function> functions;
  ByName<syntax::Submodel> submodels;
  ByName<syntax::Block> blocks;
  /// Whether data with missing values has been read. Only then does any code look for them.
  bool has_missing = false;
  std::uint64_t gap_changes = 0;  ///< Raised when a count in `complete_rows` changes

  bool operator==(const Definitions&) const = default;
};

/// Everything that a program has defined so far.
class Workspace : public model::Store, public Definitions {
 public:
  Workspace() = default;
  /// The copy shares the arrays.
  Workspace(const Workspace& other) : Store(other), Definitions(other), complete_rows(other.complete_rows) {
    for (const auto& [name, symbol] : other.hidden_symbols_) hidden_symbols_[name] = &(*this)[symbol->slot];
  }

  /// Undefines everything, as the `clear` statement does.
  void clear() {
    Store::clear();
    functions.clear();
    submodels.clear();
    blocks.clear();
    has_missing = false;
  }

  /// The hidden symbol of that name, which is added if it is new.
  model::Symbol& hidden_symbol(const std::string& name) {
    model::Symbol*& symbol = hidden_symbols_[name];
    if (symbol == nullptr) symbol = &add_hidden(name);
    return *symbol;
  }

  /// For each table that a model has bridged, by the slots of its columns. See frontend/missing.hpp.
  std::map<std::array<int, 2>, std::size_t> complete_rows;

 private:
  std::map<std::string, model::Symbol*> hidden_symbols_;
};

}  // namespace orrery::frontend
