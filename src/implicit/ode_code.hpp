#pragma once

#include <algorithm>
#include <cmath>

#include "implicit/scalar_jacobian.hpp"
#include "implicit/solver_code.hpp"
#include "passes/differentiate.hpp"

namespace orrery::implicit {

/// Element i of a fixed pseudo-random vector in [-1, 1], to which no model's mode is likely to be orthogonal.
inline double irregular(std::size_t i) {
  return static_cast<double>((i + 1) * (i + 1) * 2654435761U % 1009) / 504.5 - 1;
}

inline std::size_t length_of(const model::State& state) { return std::max<std::size_t>(state.size, 1); }

/// Emits `body(block, index, position)` for element `index` of `model.states[block]`, at `position` in y.
template <class Body>
void for_each_element(ir::Builder& code, const model::Model& model, Body body) {
  std::size_t start = 0;
  for (std::size_t block = 0; block < model.states.size(); ++block) {
    const std::size_t length = length_of(model.states[block]);
    code.lanes(length, [&](const ir::Value& i) { body(block, i, int_add(i, ir::Value::integer(start))); });
    start += length;
  }
}

passes::Slice slice_of(const std::vector<ir::Assignment>& equations);

/// The tangents of a pass along any direction of the states and t.
passes::TangentSlice differentiate_by_states(const model::Model& model, const passes::Slice& pass,
                                             const std::function<int(int variable)>& declare);

/// An entry of the Jacobian. An infinite one, as that of sqrt at 0, would spoil the whole step.
ir::Value finite_or_zero(const ir::Value& slope);
inline double finite_or_zero(double slope) { return std::isfinite(slope) ? slope : 0; }

/// The model of a one-lane kernel as y' = f(t, y), in two functions. y lists the elements of all states.
struct OdeCode {
  /// Adds the functions and their variables to `code`. With `prefers_partials`, a model that suits a
  /// ScalarJacobian gets that and `partials`, in place of `tangents`.
  explicit OdeCode(SolverCode& code, bool prefers_partials = false);

  std::size_t size = 0;
  passes::TangentSlice tangent_slice;
  std::optional<ScalarJacobian> scalar_jacobian;

  int rates = 0;     ///< Sets f, and leaves the time, the states and the rates in the kernel's variables
  int tangents = 0;  ///< Sets f, and its derivative along each direction
  int partials = 0;  ///< Sets f, and `derivatives` to the array of passes::Partials

  // Their arguments. The caller gives all but `scalars` their size, or binds them to its own memory.
  int scalars = 0;  ///< t, and the number of directions
  int y = 0;
  int f = 0;
  int directions = 0;   ///< Of `size + 1` numbers each, the last for t
  int derivatives = 0;  ///< Of `size` numbers each
};

}  // namespace orrery::implicit
