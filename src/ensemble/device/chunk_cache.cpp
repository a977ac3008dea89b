#include "ensemble/device/chunk_cache.hpp"

#include <algorithm>
#include <utility>

namespace orrery::ensemble {

using Entry = MemberStore::Entry;

ChunkCache::ChunkCache(const MemberStore& members, const Share& share, const TileLayout& layout,
                       std::span<const int> counters, const opencl::Device& device)
    : share_(share), layout_(layout), device_(device), queue_(device) {
  for (const Entry& entry : members.entries()) {
    const std::optional<std::size_t> line = layout.line_of(entry.variable);
    if (!line) continue;
    Column& column = columns_.emplace_back(Column{&entry, *line});
    if (entry.values != nullptr && std::ranges::count(counters, entry.variable) == 0)
      column.start = std::exchange(width_, width_ + entry.size);
  }
}

void ChunkCache::allocate(Chunks chunks, std::size_t slots) {
  chunks_ = chunks;
  while (slots_.size() < slots) slots_.push_back({device_.allocate(chunks.length * width_)});
}

std::vector<ChunkCache::Transfer> ChunkCache::transfers(const integrators::Arena& common, bool stores) const {
  std::vector<Transfer> all(layout_.saved_registers());
  for (const auto& [entry, line, start] : columns_) {
    Transfer& transfer = line < layout_.saved_registers() ? all[line] : all.emplace_back();
    transfer = {.line = line, .size = entry->size, .common = common.at(entry->variable)};
    if (!start) continue;
    const auto place = static_cast<cl_long>(*start * chunks_.length);
    if (entry->has_values) transfer.from = place;
    if (entry->is_stored && stores) transfer.to = place;
  }
  return all;
}

template <class Move>
void ChunkCache::for_each_run(std::size_t chunk, Move move) const {
  const Range places = chunks_.places(chunk);
  const std::size_t run = share_.ranks().size() > 1 ? share_.groups().length() : share_.members();
  for (std::size_t place = places.begin; place < places.end;) {
    const std::size_t end = std::min(places.end, (place / run + 1) * run);
    for (const auto& [entry, line, start] : columns_) {
      if (!start) continue;
      move(*entry,
           std::span(entry->values + share_.unpacked(place) * entry->size, (end - place) * entry->size),
           *start * chunks_.length + (place - places.begin) * entry->size);
    }
    place = end;
  }
}

void ChunkCache::write_back(const Slot& slot, bool only_to_homes) {
  for_each_run(*slot.chunk, [&](const Entry& entry, std::span<double> values, std::size_t start) {
    if (entry.is_stored && (entry.home != nullptr || !only_to_homes)) queue_.read(slot.values, start, values);
  });
}

const opencl::Buffer& ChunkCache::fetch(std::size_t chunk) {
  Slot& slot = slots_[chunk % slots_.size()];
  if (slot.chunk == chunk) return slot.values;
  if (std::exchange(slot.is_dirty, false)) write_back(slot, false);
  slot.is_published = true;
  slot.chunk = chunk;
  for_each_run(chunk, [&](const Entry& entry, std::span<double> values, std::size_t start) {
    if (entry.has_values) queue_.write(values, slot.values, start);
  });
  queue_.finish();
  return slot.values;
}

void ChunkCache::note_change(std::size_t chunk) {
  Slot& slot = slots_[chunk % slots_.size()];
  slot.is_dirty = true;
  slot.is_published = false;
}

void ChunkCache::publish() {
  for (Slot& slot : slots_) {
    if (!std::exchange(slot.is_published, true)) write_back(slot, true);
  }
}

}  // namespace orrery::ensemble
