#pragma once

#include <vector>

#include "ensemble/share.hpp"
#include "runtime/context.hpp"

namespace orrery::ensemble {

/// The values to which `reset` returns.
class Checkpoint {
 public:
  /// What a model wants rewound: t, DT, its states and its Rewound variables.
  struct Scope {
    struct Part {
      model::Symbol* symbol;
      std::size_t offset = 0;
      std::size_t size = 0;
    };

    Scope(const model::Model& model, const runtime::Context& context);

    syntax::Location where;
    std::vector<model::Symbol*> scalars;
    std::vector<Part> arrays;  ///< Replicated scalars too
  };

  void take(const Scope& scope, const Share& share);
  void restore(const Share& share) const;
  void forget() {
    scalars_.clear();
    count_ = 0;
  }

 private:
  struct Saved {
    model::Symbol* symbol = nullptr;
    double value = 0;
    std::size_t offset = 0;
    std::size_t replicas = 0;
    ir::Memory elements;
  };

  void take_arrays(const Scope& scope, const Share& share);
  static void restore(const Saved& saved, const Share& share);
  Saved& add(model::Symbol& symbol, std::size_t offset);
  void save(model::Symbol& symbol, std::size_t offset, std::size_t count);
  void save_replicas(model::Symbol& symbol, const Share& share, syntax::Location where);

  std::vector<std::pair<model::Symbol*, double>> scalars_;
  std::vector<Saved> saved_;  ///< Entries past `count_` keep their memory for the next time
  std::size_t count_ = 0;
};

}  // namespace orrery::ensemble
