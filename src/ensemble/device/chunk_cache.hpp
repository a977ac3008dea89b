#pragma once

#include "ensemble/device/tile_layout.hpp"
#include "opencl/queue.hpp"

namespace orrery::ensemble {

/// Cuts a rank's members into chunks of whole tiles, which a device runs one after another.
struct Chunks {
  std::size_t members = 0;
  std::size_t length = Groups::kTile;

  [[nodiscard]] std::size_t count() const { return (members + length - 1) / length; }
  [[nodiscard]] Range places(std::size_t chunk) const {
    return {chunk * length, std::min(members, (chunk + 1) * length)};
  }
};

/// The MemberStore's values on a device, for one run: a write-back cache of chunks. With a slot for each
/// chunk, members cross the bus once in each direction however many batches there are. It has a queue of its
/// own, so they cross while another chunk runs.
class ChunkCache {
 public:
  /// How a variable comes from a chunk's values into its lines, and goes back.
  struct Transfer {
    cl_ulong line = 0;
    cl_ulong size = 1;
    cl_long from = -1;  ///< Where its values start, member by member. Without any, all start from `common`
    cl_long to = -1;
    double common = 0;
  };

  /// `counters` are neither loaded nor stored.
  ChunkCache(const MemberStore& members, const Share& share, const TileLayout& layout,
             std::span<const int> counters, const opencl::Device& device);

  /// The numbers that a member has in a chunk.
  [[nodiscard]] std::size_t width() const { return width_; }
  void allocate(Chunks chunks, std::size_t slots);
  /// For this batch, beginning with the saved registers. `common` has any member in its first lane.
  [[nodiscard]] std::vector<Transfer> transfers(const integrators::Arena& common, bool stores) const;

  /// A chunk's values. They may take the place of any other chunk's but the one before.
  const opencl::Buffer& fetch(std::size_t chunk);
  void note_change(std::size_t chunk);
  /// Brings the script's variables up to date.
  void publish();

 private:
  struct Column {
    const MemberStore::Entry* entry;
    std::size_t line;
    std::optional<std::size_t> start;  ///< Among the `width()`, if the members have values of their own
  };

  struct Slot {
    opencl::Buffer values;
    std::optional<std::size_t> chunk;
    bool is_dirty = false;
    bool is_published = true;
  };

  /// Calls `move(entry, values, start)` for each run of a chunk's values that is whole on the host too.
  template <class Move>
  void for_each_run(std::size_t chunk, Move move) const;
  void write_back(const Slot& slot, bool only_to_homes);

  const Share& share_;
  const TileLayout& layout_;
  const opencl::Device& device_;
  opencl::Queue queue_;
  std::vector<Column> columns_;
  std::size_t width_ = 0;
  Chunks chunks_;
  std::vector<Slot> slots_;
};

}  // namespace orrery::ensemble
