#pragma once

#include <map>

#include "ensemble/member_store.hpp"
#include "implicit/solver_code.hpp"

namespace orrery::ensemble {

/// Where a device keeps the variables of the members that it is running.
///
/// Each member is a work item, and has its scalars in registers. In memory, 64 members form a tile of lines.
/// A line has one number of each, so that their accesses coalesce. The first lines take the registers between
/// launches. Other scalars and the arrays follow, and the probes' histories come last.
class TileLayout {
 public:
  /// The first registers, which every launch writes to their lines. The probes' latest values follow.
  enum Reported : std::size_t {
    kIsRetired,
    kStatus,
    kTime,
    kRow,
    kSteps,
    kRejections,
    kEvents,
    kDivisions,
    kReported
  };

  /// The lines of a variable.
  struct Part {
    int variable = ir::kNone;  ///< Some of the Reported have none
    std::size_t line = 0;
    std::size_t size = 1;
  };

  /// `solver` has the implicit steps, if the device can take them.
  TileLayout(const passes::Ensemble& ensemble, const integrators::Kernel& kernel, const MemberStore& members,
             const implicit::SolverCode* solver);

  /// The first `saved_registers()` of them are those registers.
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] std::size_t saved_registers() const { return saved_registers_; }
  [[nodiscard]] std::size_t registers() const { return register_count_; }
  /// The lines of all scalars.
  [[nodiscard]] std::size_t scalar_lines() const { return scalar_lines_; }
  [[nodiscard]] std::size_t first_history_line() const { return lines_; }
  /// The arrays that all members share, which lie in a buffer of their own.
  [[nodiscard]] const std::vector<int>& shared_arrays() const { return shared_arrays_; }

  [[nodiscard]] std::optional<std::size_t> register_of(int variable) const;
  /// Its first line. A packed state is found under its own variable too.
  [[nodiscard]] std::optional<std::size_t> line_of(int variable) const;

 private:
  void add_part(int variable, std::size_t size);
  void add_register(int variable, bool is_saved);

  std::vector<Part> parts_;
  std::map<int, std::size_t> registers_;
  std::map<int, std::size_t> first_lines_;
  std::vector<int> shared_arrays_;
  std::size_t saved_registers_ = 0;
  std::size_t register_count_ = 0;
  std::size_t scalar_lines_ = 0;
  std::size_t lines_ = 0;
};

}  // namespace orrery::ensemble
