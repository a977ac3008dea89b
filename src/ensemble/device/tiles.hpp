#pragma once

#include "ensemble/device/tile_layout.hpp"
#include "opencl/queue.hpp"

namespace orrery::ensemble {

/// The tiles of the chunk that a device is running.
class Tiles {
 public:
  /// The histories have that many `rows`.
  Tiles(const passes::Ensemble& ensemble, const TileLayout& layout, std::size_t rows, opencl::Queue& queue)
      : probes_(ensemble.probes), layout_(layout), rows_(rows), queue_(queue) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Where a probe's history starts in a tile.
  [[nodiscard]] std::size_t history(std::size_t probe) const {
    return (layout_.first_history_line() + probe * rows_) * Groups::kTile;
  }
  [[nodiscard]] std::size_t tile_size() const { return history(probes_.size()); }
  [[nodiscard]] const opencl::Buffer& buffer() const { return buffer_; }

  void allocate(const opencl::Device& device, std::size_t members) {
    count_ = members / Groups::kTile;
    buffer_ = device.allocate(count_ * tile_size());
  }
  /// Gives the solver's workspace in every tile what it starts with.
  void preset(const implicit::SolverCode& solver, const opencl::Device& device,
              const opencl::Kernel& fill_tiles);
  /// The tiles, of the first `count`, in which some member has that status. Spare lanes may seem to.
  [[nodiscard]] std::vector<std::size_t> find(integrators::Status status, std::size_t count) const;
  /// Copies a tile into the lanes of an arena.
  void read(std::size_t tile, const integrators::Arena& arena, bool only_scalars = false);
  /// Copies it back, after `read`.
  void write(std::size_t tile, const integrators::Arena& arena);

 private:
  /// Calls `visit(lanes, line)` with each line of `lines_` and its place in the arena.
  template <class Visit>
  void for_each_line(const integrators::Arena& arena, Visit visit);

  const std::vector<passes::Probe>& probes_;
  const TileLayout& layout_;
  std::size_t rows_;
  opencl::Queue& queue_;
  std::size_t count_ = 0;
  opencl::Buffer buffer_;
  std::vector<double> lines_;  ///< Of the tile that was read last
};

}  // namespace orrery::ensemble
