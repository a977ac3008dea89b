#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace orrery::ir {

/// A hash map by linear probing, in one block. Compiling fills and drops thousands of small maps, and
/// std::unordered_map would allocate for each entry. The key `Key()` marks a free slot, and must not be used.
template <class Key, class Mapped, class Hash = std::hash<Key>>
class FlatMap {
 public:
  FlatMap() = default;
  /// With room for about so many entries.
  explicit FlatMap(std::size_t room) : slots_(std::bit_ceil(2 * room)) {}

  /// Null if there is none. A result lasts until the next insertion.
  [[nodiscard]] const Mapped* find(const Key& key) const {
    if (size_ == 0) return nullptr;
    const Slot& slot = slots_[position_of(key)];
    return slot.key == key ? &slot.mapped : nullptr;
  }

  /// The entry, and whether it is new.
  std::pair<Mapped&, bool> try_emplace(const Key& key, const Mapped& mapped = {}) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[position_of(key)];
    const bool is_new = slot.key != key;
    if (is_new) slot = {key, mapped};
    size_ += is_new ? 1 : 0;
    return {slot.mapped, is_new};
  }

  Mapped& operator[](const Key& key) { return try_emplace(key).first; }

 private:
  struct Slot {
    Key key{};
    Mapped mapped{};
  };

  /// Fibonacci hashing.
  [[nodiscard]] std::size_t position_of(const Key& key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t position = (Hash()(key) * 0x9E3779B97F4A7C15) >> std::countl_zero(mask);
    while (slots_[position].key != key && slots_[position].key != Key()) position = (position + 1) & mask;
    return position;
  }

  void grow() {
    constexpr std::size_t kFewestSlots = 16;
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(std::max(kFewestSlots, 4 * slots_.size())))) {
      if (slot.key != Key()) slots_[position_of(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;  ///< A power of 2 of them
  std::size_t size_ = 0;
};

}  // namespace orrery::ir
