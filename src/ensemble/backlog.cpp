#include "ensemble/backlog.hpp"

#include <algorithm>
#include <utility>

namespace orrery::ensemble {

void Backlog::clear() { blocks_.clear(); }

bool Backlog::has_room() const {
  constexpr std::size_t kKeptValues = 1 << 22;
  constexpr std::size_t kLeastBlocks = 16;
  return blocks_.size() < kLeastBlocks || blocks_.size() * block_size() < kKeptValues;
}

void Backlog::expect(Range members) {
  if (probes_.empty()) return;
  if (spare_.empty()) spare_.emplace_back();
  blocks_.push_back({members, members.size(), std::move(spare_.back())});
  spare_.pop_back();
  blocks_.back().values.resize(block_size());
}

void Backlog::take(std::size_t member, const integrators::Arena& arena, std::size_t lane) {
  if (probes_.empty()) return;
  const std::size_t rows = tally_.rows_per_batch();
  const auto made = static_cast<std::size_t>(arena.at(row_, lane));
  Block& block =
      *std::ranges::upper_bound(blocks_, member, {}, [](const Block& open) { return open.members.end; });
  std::size_t place = member - block.members.begin;
  for (const passes::Probe& probe : probes_) {
    // A member that has ended keeps its last values.
    for (std::size_t row = 0; row < rows; ++row, place += Groups::kTile)
      block.values[place] = row < made ? arena.at(probe.history, lane, row) : arena.at(probe.latest, lane);
  }
  --block.awaited;

  for (; !blocks_.empty() && blocks_.front().awaited == 0; blocks_.pop_front()) {
    Block& first = blocks_.front();
    tally_.add(first.members, rows, [&](std::size_t probe, std::size_t row) {
      return &first.values[(probe * rows + row) * Groups::kTile];
    });
    spare_.push_back(std::move(first.values));
  }
}

}  // namespace orrery::ensemble
