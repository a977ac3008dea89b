#include "integrators/arena.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace orrery::integrators {
namespace {

/// Visits each element of a matrix with its place in the run's copy.
template <class Visit>
void for_each_element(const model::Variable& matrix, const ir::Memory& values, double* copy, Visit visit) {
  const auto [row_stride, column_stride] = *matrix.layout;
  for (std::size_t i = 0; i < values.size() / matrix.columns; ++i) {
    for (std::size_t k = 0; k < matrix.columns; ++k)
      visit(values[i * matrix.columns + k], copy[i * row_stride + k * column_stride]);
  }
}

}  // namespace

Arena::Arena(const Kernel& kernel) : kernel_(&kernel), lanes_(kernel.plan.lanes) {
  const std::vector<model::Variable>& variables = kernel.model.variables;
  memory_.emplace_back(variables.size() * lanes_);
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const model::Variable& variable = variables[i];
    const bool is_borrowed = variable.symbol != nullptr && !variable.layout && !variable.per_lane;
    const std::size_t size = is_borrowed ? 0 : variable.size * (kernel.storage[i].per_lane ? lanes_ : 1);
    try {
      memory_.emplace_back(size);
    } catch (const std::bad_alloc&) {
      throw syntax::Error(variable.where, "there is not enough memory for this run's working arrays");
    }
    if (!kernel.storage[i].per_lane && variable.size > 0)
      std::ranges::copy(variable.table, memory_.back().data());
    const bool has_lanes = variable.size == 0 || kernel.storage[i].per_lane;
    places_.push_back(
        {variable.size == 0 ? 0 : i + 1, variable.size == 0 ? i * lanes_ : 0, has_lanes ? lanes_ : 1});
  }
  for (const auto& [variable, access] : kernel.model.packed)
    places_[variable] = {static_cast<std::size_t>(access.variable) + 1, access.offset * lanes_, lanes_};
  std::ranges::transform(memory_, std::back_inserter(buffers_), &ir::Memory::data);
  if (kernel.model.histories >= 0)
    buffers_[kernel.model.histories + 1] = std::bit_cast<double*>(sizeof(double));
}

void Arena::load_array(int variable, const ir::Memory& values) {
  const model::Variable& array = kernel_->model.variables[variable];
  if (array.layout)
    return for_each_element(array, values, &at(variable), [](double own, double& copy) { copy = own; });
  buffers_[variable + 1] = values.data();
}

void Arena::store_array(int variable, const ir::Memory& values) const {
  const model::Variable& array = kernel_->model.variables[variable];
  if (array.layout)
    for_each_element(array, values, &at(variable), [](double& own, double copy) { own = copy; });
}

void Arena::fill(int variable, double value) const { std::fill_n(&at(variable), lanes_, value); }

void Arena::clear_scalars() const { std::ranges::fill(memory_.front().span(), 0.0); }

}  // namespace orrery::integrators
