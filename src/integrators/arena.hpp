#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "integrators/kernel.hpp"

namespace orrery::integrators {

/// The memory that a kernel works on, laid out as ir::Frame describes. The kernel itself stays constant.
class Arena {
 public:
  explicit Arena(const Kernel& kernel);

  [[nodiscard]] const Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] double* const* buffers() const { return buffers_.data(); }

  /// An element of a variable in one lane. A packed state is found under its own variable too.
  [[nodiscard]] double& at(int variable, std::size_t lane = 0, std::size_t element = 0) const {
    const Place& place = places_[variable];
    return buffers_[place.buffer][place.offset + element * place.lanes + lane];
  }
  /// Sets a scalar in every lane.
  void fill(int variable, double value) const;
  /// Zeroes the scalars, other than packed states.
  void clear_scalars() const;
  /// A shared array works on `values` themselves, unless the kernel lays it out differently.
  void load_array(int variable, const ir::Memory& values);
  void store_array(int variable, const ir::Memory& values) const;
  [[nodiscard]] Status status(std::size_t lane = 0) const {
    return static_cast<Status>(at(kernel_->controls.status, lane));
  }

 private:
  struct Place {
    std::size_t buffer;
    std::size_t offset;
    std::size_t lanes;
  };

  const Kernel* kernel_;
  std::size_t lanes_;
  std::vector<ir::Memory> memory_;
  std::vector<double*> buffers_;
  std::vector<Place> places_;
};

}  // namespace orrery::integrators
