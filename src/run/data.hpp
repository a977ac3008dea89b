#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "run/kernel.hpp"
#include "run/schedule.hpp"

namespace orrery::run {

/// What a segment remembers between runs but the script cannot name, by the names of its variables. It
/// outlasts any one kernel.
using HiddenSymbols = std::map<std::string, model::Symbol>;

/// The memory that a kernel works on, laid out as ir::Frame describes. The kernel itself stays constant.
class Data {
 public:
  explicit Data(const Kernel& kernel);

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

  /// Sets the controls, clocks and settings for the start of a run, in every lane.
  void start(const Schedule& schedule) const;
  /// The part of `start` that follows the script's variables: settings and clocks.
  void read_settings(const Schedule& schedule) const;

 private:
  struct Place {
    std::size_t buffer;
    std::size_t offset;
    std::size_t lanes;
  };

  void start_clock(const model::Clock& clock, const Ticker& ticker, const Schedule& schedule) const;

  const Kernel* kernel_;
  std::size_t lanes_;
  std::vector<ir::Memory> memory_;
  std::vector<double*> buffers_;
  std::vector<Place> places_;
};

/// Where a variable is kept between runs, or null if it is not.
model::Symbol* home_of(const model::Variable& variable, HiddenSymbols& hidden);

}  // namespace orrery::run
