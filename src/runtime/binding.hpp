#pragma once

#include <bit>
#include <cmath>
#include <vector>

#include "integrators/arena.hpp"
#include "runtime/context.hpp"
#include "syntax/missing.hpp"

namespace orrery::runtime {

/// Ties an arena of one lane to the Store. Most variables are used where they are. Only what the kernel lays
/// out differently, such as packed states and transposed matrices, is copied in and out.
class Binding {
 public:
  Binding(integrators::Arena& arena, const Context& context);

  /// Makes the arena ready for a run. A `continued` one keeps the Restarted variables.
  void start(bool continued) {
    arena_.clear_scalars();
    if (has_links_) start_links();
    if (!continued && !restarted_.empty()) clear(restarted_);
    stream_ = std::bit_cast<double>(store_.random.state);
  }
  /// Takes in what the script may have changed.
  void load();
  /// Leaves the results in the Store.
  void store() const {
    if (has_links_) store_links();
    for (model::Symbol* scalar : assigned_scalars_) scalar->kind = model::Symbol::Kind::Scalar;
    store_.random.state = std::bit_cast<std::uint64_t>(stream_);
  }

  /// The first equation that has left one of the script's variables infinite or NaN, not missing, or null.
  [[nodiscard]] const model::Equation* find_infinity() const {
    for (const Result& result : results_) {
      if (result.scalar != nullptr ? !is_sound(*result.scalar) : !is_finite(result.equation->variable()))
        return result.equation;
    }
    return nullptr;
  }

 private:
  struct Link {
    int variable;
    model::Symbol* home;
    bool is_written;
  };

  struct Result {
    const double* scalar;             ///< Null for an array
    const model::Equation* equation;  ///< The first that assigns it
  };

  void start_links();
  void store_links() const;
  void clear(const std::vector<int>& variables) const;
  static bool is_sound(double x) { return std::isfinite(x) || syntax::is_missing(x); }
  [[nodiscard]] bool is_finite(int array) const;

  integrators::Arena& arena_;
  const model::Model& model_;
  model::Store& store_;
  double& stream_;
  bool has_links_ = false;  ///< Any of the next three
  std::vector<Link> arrays_;
  std::vector<Link> copied_scalars_;
  std::vector<int> zeroed_arrays_;
  std::vector<int> restarted_;
  std::vector<model::Symbol*> assigned_scalars_;
  std::vector<Result> results_;
};

}  // namespace orrery::runtime
