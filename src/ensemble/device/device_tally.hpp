#pragma once

#include "ensemble/device/tiles.hpp"
#include "ensemble/tally.hpp"

namespace orrery::ensemble {

/// Serves a Tally from the histories on a device, for one run. Sums and extremes are reduced there, to a few
/// numbers for each group and row. Quantiles, and the replicas that are drawn, need the values themselves.
class DeviceTally {
 public:
  struct Kernels {
    opencl::Kernel reduce_tiles;
    opencl::Kernel merge_tiles;
    opencl::Kernel gather;
  };

  DeviceTally(const passes::Ensemble& ensemble, const Share& share, Tally& tally, const Tiles& tiles,
              const Kernels& kernels, opencl::Queue& queue);

  /// The doubles that it needs for the run, and at most for each tile of a chunk.
  [[nodiscard]] std::size_t fixed_size() const;
  [[nodiscard]] std::size_t size_per_tile() const;
  void allocate(const opencl::Device& device, std::size_t members);

  /// Takes the first `rows` of a chunk whose members have all retired. Chunks must come in order.
  void add(Range places, std::size_t rows);
  /// After the last chunk of a batch.
  void deliver();

 private:
  struct Account {
    std::size_t summary = 0;
    std::optional<Tally::Selection> selection;
    opencl::Buffer buffer;  ///< The selection's places, or else a Reduction for each round and row
  };

  void reduce(const Account& account, Range places, std::size_t rows);
  void gather(const Account& account, Range places, std::size_t rows);
  [[nodiscard]] std::size_t reductions() const { return share_.rounds() * tiles_.rows(); }

  const std::vector<passes::Summary>& summaries_;
  const Share& share_;
  Tally& tally_;
  const Tiles& tiles_;
  const Kernels& kernels_;
  opencl::Queue& queue_;
  std::vector<Account> accounts_;
  opencl::Buffer scratch_;
};

}  // namespace orrery::ensemble
