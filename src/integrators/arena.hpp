#pragma once

#include <algorithm>
#include <vector>

#include "integrators/kernel.hpp"
#include "ir/memory.hpp"

namespace orrery::integrators {

/// The memory that a kernel works on: one block, laid out as ir::Frame describes. The script's variables stay
/// in their Store, and the kernel itself stays constant.
class Arena {
 public:
  /// `slots` is the Store's flat array, for a kernel that works in place.
  explicit Arena(const Kernel& kernel, double* slots = nullptr);

  [[nodiscard]] const Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] double* const* buffers() const { return buffers_.data(); }

  /// An element of a variable in one lane. A packed state is found under its own variable too.
  [[nodiscard]] double& at(int variable, std::size_t lane = 0, std::size_t element = 0) const {
    const Place& place = places_[variable];
    return place.start[element * place.lanes + lane];
  }
  [[nodiscard]] Status status(std::size_t lane = 0) const {
    return static_cast<Status>(at(kernel_->controls.status, lane));
  }

  /// A scalar's place in its own block, even if the kernel keeps it in the Store.
  [[nodiscard]] double& own(int variable, std::size_t lane) const {
    return memory_[variable * lanes_ + lane];
  }

  /// Sets a scalar in every lane.
  void fill(int variable, double value) const { std::fill_n(&at(variable), lanes_, value); }
  /// Zeroes its own scalars, other than packed states.
  void clear_scalars() const { std::fill_n(memory_.data(), places_.size() * lanes_, 0.0); }

  /// Points an array at memory of the caller's.
  void lend(int variable, double* start) { places_[variable].start = buffers_[variable + 1] = start; }
  /// The kernel works on `values` themselves, unless it lays them out differently.
  void load_array(int variable, const ir::Memory& values);
  void store_array(int variable, const ir::Memory& values) const;

 private:
  struct Place {
    double* start;
    std::size_t lanes;
  };

  const Kernel* kernel_;
  std::size_t lanes_;
  ir::Memory memory_;
  std::vector<double*> buffers_;
  std::vector<Place> places_;
};

}  // namespace orrery::integrators
