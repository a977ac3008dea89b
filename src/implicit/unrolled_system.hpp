#pragma once

#include <optional>
#include <vector>

#include "integrators/kernel.hpp"
#include "passes/differentiate.hpp"

namespace orrery::implicit {

/// What an OdeSystem and its NewtonMatrix compute, as straight code for one lane.
class UnrolledSystem {
 public:
  using Vector = std::vector<ir::Value>;

  /// Adds the tangents' variables to `storage`.
  UnrolledSystem(const integrators::Kernel& kernel, std::vector<ir::Storage>& storage);

  /// All that follows emits code in this frame.
  void emit_in(ir::Frame& frame) { frame_ = &frame; }

  [[nodiscard]] std::size_t size() const { return elements_.size(); }
  [[nodiscard]] Vector states() const;
  void set_states(const ir::Value& t, const Vector& y) const;
  void set(const integrators::Field& field, const Vector& values) const;

  /// Also leaves the time, the states and the rates in the frame.
  void rates(const ir::Value& t, const Vector& y, Vector& f) const;
  /// Takes the Jacobian J, and returns the rates' derivative with respect to t, or nothing if they ignore t.
  Vector linearise(const ir::Value& t, const Vector& y);
  [[nodiscard]] Vector times_jacobian(const Vector& x) const;
  /// Of I - gamma J. A pivot of 0 gives results that are not finite.
  void factor(const ir::Value& gamma);
  void solve(Vector& x) const;

 private:
  /// Entries that are always 0 are left out.
  using Entries = std::vector<std::optional<ir::Value>>;

  struct Element {
    std::size_t block;
    std::size_t index;
  };

  Entries slopes(std::size_t direction, std::size_t element, const ir::Value& t, const Vector& y) const;
  [[nodiscard]] std::size_t cheapest_pivot(const std::vector<std::size_t>& rest) const;

  const model::Model& model_;
  passes::Slice pass_;
  std::vector<Element> elements_;
  std::vector<int> inputs_;                       ///< The variable of each block of states, and then t
  std::vector<passes::TangentSlice> directions_;  ///< For each input
  ir::Frame* frame_ = nullptr;

  std::vector<Entries> jacobian_;  ///< By rows
  std::vector<Entries> factors_;   ///< With the pivots inverted
  std::vector<std::size_t> order_;
};

}  // namespace orrery::implicit
