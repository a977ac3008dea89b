#pragma once

#include <span>
#include <vector>

#include "integrators/arena.hpp"
#include "runtime/context.hpp"

namespace orrery::runtime {

/// Ties an arena of one lane to the Store. Most variables are used where they are. Only what the kernel lays
/// out differently, such as packed states and transposed matrices, is copied in and out.
class Binding {
 public:
  Binding(integrators::Arena& arena, const Context& context);

  /// Makes the arena ready for a run. A `continued` one keeps the Restarted variables.
  void start(bool continued);
  /// Takes in what the script may have changed.
  void load();
  /// Leaves the results in the Store.
  void store() const;

  /// The first equation that has left one of the script's variables infinite or NaN, or null.
  [[nodiscard]] const model::Equation* find_infinity() const;

 private:
  struct Link {
    int variable;
    model::Symbol* home;
    bool is_written;
  };

  integrators::Arena& arena_;
  const model::Model& model_;
  model::Store& store_;
  std::vector<Link> arrays_;
  std::vector<Link> copied_scalars_;
  std::vector<int> zeroed_arrays_;
  std::vector<int> restarted_;
  std::vector<model::Symbol*> assigned_scalars_;
  std::vector<std::pair<int, const model::Equation*>> results_;  ///< With the first equation of each
};

}  // namespace orrery::runtime
