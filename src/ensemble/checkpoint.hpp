#pragma once

#include <optional>
#include <vector>

#include "ensemble/share.hpp"
#include "runtime/context.hpp"

namespace orrery::ensemble {

/// The values to which `reset` returns.
class Checkpoint {
 public:
  /// It covers t, DT, the model's states and its Rewound variables; of the script's arrays, only the elements
  /// that it assigns. `restore` does not need the model any more.
  Checkpoint(const model::Model& model, const runtime::Context& context);

  void take() {
    for (Scalar& scalar : scalars_) scalar.saved = *scalar.value;
    if (!arrays_.empty()) take_arrays();
  }
  void restore() const;

 private:
  struct Scalar {
    model::Symbol* symbol;
    const double* value = &symbol->value;
    double saved = 0;
  };
  struct Part {
    model::Symbol* symbol;
    std::size_t offset = 0;
    std::size_t size = 0;
    std::optional<ir::Expr> element;  ///< Gives the offset, if a subscript of the script chooses it
  };
  struct Saved {
    model::Symbol* symbol = nullptr;
    double value = 0;
    std::size_t offset = 0;
    std::size_t replicas = 0;
    ir::Memory elements;
  };

  [[nodiscard]] Share share() const { return {store_.replicas, ranks_}; }
  void add_assigned_parts(int variable);
  void take_arrays();
  void restore(const Saved& saved, const Share& share) const;
  Saved& add(model::Symbol& symbol, std::size_t offset);
  void save(model::Symbol& symbol, std::size_t offset, std::size_t count);
  void save_replicas(model::Symbol& symbol, const Share& share, syntax::Location where);

  const model::Model& model_;
  model::Store& store_;
  ranks::Ranks& ranks_;
  syntax::Location where_;
  std::vector<Scalar> scalars_;
  std::vector<Part> arrays_;  ///< Replicated scalars too
  std::vector<Saved> saved_;  ///< Entries past `count_` keep their memory for the next time
  std::size_t count_ = 0;
};

}  // namespace orrery::ensemble
