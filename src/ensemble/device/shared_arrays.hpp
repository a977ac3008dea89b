#pragma once

#include "ensemble/device/tile_layout.hpp"
#include "opencl/queue.hpp"

namespace orrery::ensemble {

/// A device's copy of the arrays that all members share, end to end, for one run.
class SharedArrays {
 public:
  /// `arena` has the arrays, and must go on having them.
  SharedArrays(const passes::Ensemble& ensemble, const TileLayout& layout, const implicit::SolverCode* solver,
               const integrators::Arena& arena, const runtime::Timetables* timetables, opencl::Queue& queue);

  [[nodiscard]] std::size_t size() const { return starts_.back(); }
  [[nodiscard]] const opencl::Buffer& values() const { return values_; }
  [[nodiscard]] const opencl::Buffer& starts() const { return starts_on_device_; }

  void upload(const opencl::Device& device);
  // These move the arrays in which members assign their own elements.
  void upload_owned();
  void download_owned();

 private:
  [[nodiscard]] std::span<double> on_host(std::size_t array) const;
  /// Null unless it is one of the solver's tables.
  [[nodiscard]] const implicit::SolverCode::Buffer* table_of(int variable) const;
  [[nodiscard]] bool is_owned(std::size_t array) const;

  const std::vector<int>& variables_;
  const implicit::SolverCode* solver_;
  const integrators::Arena& arena_;
  opencl::Queue& queue_;
  std::vector<cl_ulong> starts_ = {0};
  opencl::Buffer values_;
  opencl::Buffer starts_on_device_;
};

}  // namespace orrery::ensemble
