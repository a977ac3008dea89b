#pragma once

#include <vector>

#include "ensemble/share.hpp"
#include "integrators/arena.hpp"
#include "runtime/runner.hpp"

namespace orrery::ensemble {

/// The values to which `reset` returns.
class Checkpoint {
 public:
  /// Notes t, DT, the model's states and what else it wants rewound.
  void take(const model::Model& model, runtime::HiddenSymbols& hidden, runtime::SystemVariables& system,
            const Share& share);
  void restore(const Share& share) const;
  void forget() { count_ = 0; }

 private:
  struct Saved {
    model::Symbol* symbol = nullptr;
    double value = 0;
    std::size_t offset = 0;
    std::size_t replicas = 0;
    ir::Memory elements;
  };

  Saved& add(model::Symbol& symbol, std::size_t offset);
  void save(model::Symbol& symbol, std::size_t offset, std::size_t count);
  void save_replicas(model::Symbol& symbol, const Share& share, syntax::Location where);

  std::vector<Saved> saved_;  ///< Entries past `count_` keep their memory for the next time
  std::size_t count_ = 0;
};

}  // namespace orrery::ensemble
