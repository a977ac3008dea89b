#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engines/tiered_code.hpp"
#include "integrators/arena.hpp"
#include "integrators/pieces.hpp"
#include "passes/differentiate.hpp"

namespace orrery::implicit {

/// Element i of a fixed vector in [-1, 1] that has no pattern, and so is special to no model.
inline double irregular(std::size_t i) {
  return static_cast<double>((i + 1) * (i + 1) * 2654435761U % 1009) / 504.5 - 1;
}

/// The model in a kernel's Data as y' = f(t, y), where y lists the elements of all states.
class OdeSystem {
 public:
  /// The arguments must outlive it.
  OdeSystem(integrators::Arena& arena, const engines::Settings& settings, engines::Totals& totals);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] integrators::Arena& arena() const { return arena_; }
  [[nodiscard]] const model::Model& model() const { return arena_.kernel().model; }
  [[nodiscard]] double& control(int integrators::Controls::*which) const {
    return arena_.at(arena_.kernel().controls.*which);
  }
  [[nodiscard]] const passes::TangentSlice& tangent_slice() const { return tangent_slice_; }
  [[nodiscard]] bool is_sliding() const { return arena_.at(model().signals.sliding) > 0; }
  /// Whether the model assigns a state from its own value, as a limiter does.
  [[nodiscard]] bool limits_states() const { return limits_states_; }

  /// Finds the Data's arrays again, which may move between runs.
  void rebind();
  /// Takes up native code once `seconds` of interpreting add up to enough.
  void note(double seconds);
  [[nodiscard]] bool is_final() const { return tiers_->is_final(); }

  void get_states(double* y) const;
  void set(const integrators::Field& field, const double* values) const;

  /// Also leaves the time, the states and the rates in the Data.
  void rates(double t, const double* y, double* f);
  /// The rates, and their derivatives along some directions. A direction is `size() + 1` numbers, of which
  /// the last is for t, and a derivative is `size()` numbers.
  void tangents(double t, const double* y, double* f, std::span<const double> directions,
                double* derivatives);

 private:
  enum Function { kRates, kTangents };

  int declare(std::size_t size, bool written);
  void differentiate(const passes::Slice& pass, bool is_long);
  void build_rates(const passes::Slice& pass);
  void build_tangents(const passes::Slice& pass);
  void emit_evaluation(ir::Frame& frame, const passes::Slice& pass);
  void bind(int variable, const double* values) { buffers_[variable + 1] = const_cast<double*>(values); }

  integrators::Arena& arena_;
  std::size_t size_ = 0;
  bool limits_states_ = false;
  std::vector<ir::Storage> storage_;
  passes::TangentSlice tangent_slice_;

  // The arguments of the two functions, as variables after the model's own.
  int scalars_;  ///< t, and the number of directions
  int y_;
  int f_;
  int directions_;
  int derivatives_;

  std::vector<ir::Memory> memory_;
  std::vector<double*> buffers_;
  ir::Module module_;
  std::optional<integrators::Pieces> pieces_;  ///< If the model is long
  std::optional<engines::TieredCode> tiers_;
  const backend::Executable* code_ = nullptr;
};

}  // namespace orrery::implicit
