#include "integrators/arena.hpp"

#include <algorithm>
#include <bit>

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

/// Whole cache lines, and one to spare, so that arrays of one size do not all compete for the same cache
/// sets.
std::size_t padded(std::size_t size) {
  constexpr std::size_t kLine = 8;
  return size == 0 ? 0 : (size + 2 * kLine - 1) / kLine * kLine;
}

}  // namespace

Arena::Arena(const Kernel& kernel, double* slots) : kernel_(&kernel), lanes_(kernel.plan.lanes) {
  const std::vector<model::Variable>& variables = kernel.model.variables;
  std::vector<std::size_t> ends = {padded(variables.size() * lanes_)};
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const model::Variable& variable = variables[i];
    const bool is_borrowed = variable.is_named() && !variable.layout && !variable.per_lane;
    ends.push_back(ends.back() +
                   padded(is_borrowed ? 0 : variable.size * (kernel.storage[i].per_lane ? lanes_ : 1)));
  }
  try {
    memory_ = ir::Memory(ends.back());
  } catch (const std::bad_alloc&) {
    throw syntax::Error(std::ranges::max_element(variables, {}, &model::Variable::size)->where,
                        "there is not enough memory for this run's working arrays");
  }

  buffers_.push_back(memory_.data());
  for (std::size_t i = 0; i < variables.size(); ++i) buffers_.push_back(memory_.data() + ends[i]);
  if (kernel.slots >= 0) buffers_[kernel.slots + 1] = slots;
  // Delay histories lie all over the heap, so their buffer spans the address space.
  if (kernel.model.histories >= 0)
    buffers_[kernel.model.histories + 1] = std::bit_cast<double*>(sizeof(double));

  for (int i = 0; i < std::ssize(variables); ++i) {
    const ir::Storage& storage = kernel.storage[i];
    if (variables[i].size == 0) {
      const auto [buffer, index] = storage.scalar_address(i);
      places_.push_back({buffers_[buffer] + index * lanes_, lanes_});
    } else {
      places_.push_back({buffers_[i + 1], storage.per_lane ? lanes_ : 1});
      if (!storage.per_lane) std::ranges::copy(variables[i].table, buffers_[i + 1]);
    }
  }
  for (const auto& [variable, access] : kernel.model.packed)
    places_[variable] = {buffers_[access.variable + 1] + access.offset * lanes_, lanes_};
}

void Arena::load_array(int variable, const ir::Memory& values) {
  const model::Variable& array = kernel_->model.variables[variable];
  if (array.layout)
    return for_each_element(array, values, &at(variable), [](double own, double& copy) { copy = own; });
  lend(variable, values.data());
}

void Arena::store_array(int variable, const ir::Memory& values) const {
  const model::Variable& array = kernel_->model.variables[variable];
  if (array.layout)
    for_each_element(array, values, &at(variable), [](double& own, double copy) { own = copy; });
}

}  // namespace orrery::integrators
