#include "ensemble/device/device_tally.hpp"

#include <algorithm>

namespace orrery::ensemble {
namespace {

constexpr std::size_t kTile = Groups::kTile;
constexpr std::size_t kReductionSize = sizeof(Tally::Reduction) / sizeof(double);

}  // namespace

DeviceTally::DeviceTally(const passes::Ensemble& ensemble, const Share& share, Tally& tally,
                         const Tiles& tiles, const Kernels& kernels, opencl::Queue& queue)
    : summaries_(ensemble.summaries),
      share_(share),
      tally_(tally),
      tiles_(tiles),
      kernels_(kernels),
      queue_(queue) {
  for (std::size_t summary = 0; summary < summaries_.size(); ++summary) {
    Account account{summary, tally.selection_of(summary)};
    if (account.selection || tally.takes_reductions(summary)) accounts_.push_back(std::move(account));
  }
}

std::size_t DeviceTally::fixed_size() const {
  const auto is_reduced = [](const Account& account) { return !account.selection; };
  return std::ranges::count_if(accounts_, is_reduced) * reductions() * kReductionSize;
}

std::size_t DeviceTally::size_per_tile() const {
  const bool gathers =
      std::ranges::any_of(accounts_, [](const Account& a) { return a.selection.has_value(); });
  return accounts_.empty() ? 0 : tiles_.rows() * (gathers ? kTile : kReductionSize);
}

void DeviceTally::allocate(const opencl::Device& device, std::size_t members) {
  std::size_t per_row = accounts_.empty() ? 0 : members / kTile * kReductionSize;
  for (Account& account : accounts_) {
    if (!account.selection) {
      account.buffer = device.allocate(reductions() * kReductionSize);
      continue;
    }
    const auto& places = account.selection->places;
    per_row = std::max(per_row, places ? std::min(places->size(), members) : members);
    if (!places) continue;
    account.buffer = device.allocate(places->size());
    queue_.write(std::span(*places), account.buffer);
  }
  scratch_ = device.allocate(per_row * tiles_.rows());
}

void DeviceTally::reduce(const Account& account, Range places, std::size_t rows) {
  const passes::Summary& summary = summaries_[account.summary];
  const auto kind = static_cast<int>(summary.kind);
  const Range tiles{places.begin / kTile, (places.end + kTile - 1) / kTile};
  queue_.launch(kernels_.reduce_tiles, tiles.size() * rows, kind, places.size(), rows, tiles_.buffer(),
                tiles_.tile_size(), tiles_.history(summary.probes.front()),
                tiles_.history(summary.probes.back()), scratch_);
  const std::size_t per_group = share_.groups().length() / kTile;
  const std::size_t groups = (tiles.end - 1) / per_group - tiles.begin / per_group + 1;
  queue_.launch(kernels_.merge_tiles, groups * rows, kind, tiles.begin, tiles.end, per_group, rows,
                tiles_.rows(), scratch_, account.buffer);
}

void DeviceTally::gather(const Account& account, Range places, std::size_t rows) {
  const Tally::Selection& selection = *account.selection;
  const auto& selected = selection.places;
  const auto column_of = [&](std::size_t place) -> std::size_t {
    return selected ? std::ranges::lower_bound(*selected, place) - selected->begin() : place;
  };
  const Range columns{column_of(places.begin), column_of(places.end)};
  if (columns.size() == 0) return;
  queue_.launch(kernels_.gather, columns.size() * rows, columns.size(), rows, account.buffer, columns.begin,
                places.begin, tiles_.buffer(), tiles_.tile_size(),
                tiles_.history(summaries_[account.summary].probes.front()), scratch_);
  queue_.read_rows(scratch_, columns.size(), selection.values + columns.begin, selection.width,
                   columns.size(), rows);
}

void DeviceTally::add(Range places, std::size_t rows) {
  if (rows == 0) return;
  for (const Account& account : accounts_)
    account.selection ? gather(account, places, rows) : reduce(account, places, rows);
}

void DeviceTally::deliver() {
  std::vector<Tally::Reduction> results;
  for (const Account& account : accounts_) {
    if (account.selection) continue;
    results.resize(reductions());
    queue_.read(account.buffer, 0, std::span(results));
    tally_.set_reductions(account.summary, results);
  }
}

}  // namespace orrery::ensemble
