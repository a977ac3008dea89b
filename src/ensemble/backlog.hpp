#pragma once

#include <deque>
#include <vector>

#include "ensemble/tally.hpp"
#include "integrators/arena.hpp"

namespace orrery::ensemble {

/// Members with clocks of their own end in any order. This keeps their rows until those before them have
/// ended too, so that the Tally gets them in order, and no lane need wait for a slow one.
class Backlog {
 public:
  Backlog(const passes::Ensemble& ensemble, Tally& tally)
      : probes_(ensemble.probes), row_(ensemble.row), tally_(tally) {}

  void clear();
  [[nodiscard]] bool has_room() const;
  /// Awaits a tile of members, which come after all earlier ones.
  void expect(Range members);
  /// Takes the rows of a member that has ended, or come to the end of the batch.
  void take(std::size_t member, const integrators::Arena& arena, std::size_t lane);

 private:
  struct Block {
    Range members;
    std::size_t awaited = 0;
    std::vector<double> values;  ///< By probe, row and member
  };

  [[nodiscard]] std::size_t block_size() const {
    return probes_.size() * tally_.rows_per_batch() * Groups::kTile;
  }

  const std::vector<passes::Probe>& probes_;
  int row_;
  Tally& tally_;
  std::deque<Block> blocks_;
  std::vector<std::vector<double>> spare_;
};

}  // namespace orrery::ensemble
