#pragma once

#include <vector>

#include "ensemble/owned_arrays.hpp"
#include "ensemble/share.hpp"
#include "passes/ensemble.hpp"
#include "runtime/runner.hpp"
#include "runtime/start.hpp"

namespace orrery::ensemble {

/// Keeps every member's variables, and moves them into and out of a kernel's lanes.
class MemberStore {
 public:
  /// A variable that differs between members, or that they change.
  struct Entry {
    int variable = 0;
    std::size_t size = 1;
    model::Symbol* home = nullptr;  ///< Has each member's value between runs
    bool is_stored = false;
    ir::Memory between_batches;
    double* values = nullptr;  ///< Member by member, or null if all have the prototype's
    bool has_values = false;   ///< Not in the first batch, unless it has a home
  };

  MemberStore(const passes::Ensemble& ensemble, const Share& share, const integrators::Kernel& kernel,
              const runtime::Context& context);

  /// Takes the shared values from the script. With `has_batches`, members are kept whole between batches.
  void start_run(const runtime::Schedule& schedule, bool has_batches);
  /// The members have all been through a batch. `last` holds any of them, for the values that they share.
  void next_batch(const integrators::Arena& last);
  /// Call once the prototype is complete, and before members are loaded.
  void start_batch();
  /// What every lane starts from.
  [[nodiscard]] integrators::Arena& prototype() { return prototype_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] OwnedArrays& owned_arrays() { return owned_arrays_; }

  /// Gives `arena` the values that no member changes.
  void load_constants(integrators::Arena& arena) const;
  void load(Range members, const integrators::Arena& arena, std::size_t lane) const;
  void store(Range members, const integrators::Arena& arena, std::size_t lane) const;
  /// Copies all that a member can change.
  void move(const integrators::Arena& from, std::size_t from_lane, const integrators::Arena& to,
            std::size_t to_lane) const;
  /// The first equation that has left a value that is not finite, on any rank, in a variable of the script's.
  [[nodiscard]] const model::Equation* find_infinity() const;

 private:
  void prepare_home(const Entry& entry, bool is_cleared) const;
  /// Gives each member its place in its own list of times.
  void start_lists(const runtime::Schedule& schedule);
  double* own_values(int variable);

  const passes::Ensemble& ensemble_;
  const Share& share_;
  const integrators::Kernel& kernel_;
  runtime::Context context_;
  integrators::Arena prototype_;
  runtime::Starter starter_;
  OwnedArrays owned_arrays_;
  std::vector<Entry> entries_;
  // Most entries are counters that start alike for all members. Short runs feel the cost of each.
  std::vector<std::pair<int, double>> common_scalars_;
  std::vector<const Entry*> loaded_;  ///< The others
  std::vector<const Entry*> stored_;
};

}  // namespace orrery::ensemble
