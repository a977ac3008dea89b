#pragma once

#include <span>

#include "analysis/state_form.hpp"
#include "engines/tiered_code.hpp"
#include "passes/sparsity.hpp"

namespace orrery::analysis {

/// The functions of a StateForm, and the memory that they work on. Each call starts from the same values of
/// the variables, which are at first 0.
class FormCode {
 public:
  /// A function, and the arrays that go with the point and the results in it.
  struct Companion {
    int function = 0;
    int of_point = 0;
    int of_results = 0;
  };

  /// The context must outlive it.
  FormCode(const StateForm& form, const runtime::Context& context);

  /// A variable as the last call has left it.
  [[nodiscard]] std::span<double> now(int variable) const { return span_in(memory_, variable); }
  /// A variable of the form as every call finds it. Those that no equation assigns are the same as `now`.
  [[nodiscard]] std::span<double> initial(int variable) const {
    return span_in(is_written_[variable] != 0 ? initial_ : memory_, variable);
  }
  [[nodiscard]] bool is_written(int variable) const { return is_written_[variable] != 0; }
  void run(int function);

  int values = 0;
  Companion tangents;
  Companion terms;   ///< The same, as if nothing cancelled
  Companion bounds;  ///< On rounding
  /// For each limiter, its place and a flag that `values` sets while it is saturated.
  std::vector<std::pair<Saturation, int>> limiters;
  std::optional<passes::Sparsity> sparsity;

 private:
  [[nodiscard]] std::span<double> span_in(const ir::Memory& memory, int variable) const {
    return memory.span().subspan(starts_[variable], std::max<std::size_t>(sizes_[variable], 1));
  }
  void allocate(const model::Model& model);

  ir::Module module_;
  std::optional<engines::TieredCode> tiers_;
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> sizes_;
  std::vector<char> is_written_;
  std::vector<int> restored_;  ///< The variables whose earlier values a call may both change and read
  ir::Memory memory_;
  ir::Memory initial_;
  std::vector<double*> buffers_;
};

}  // namespace orrery::analysis
