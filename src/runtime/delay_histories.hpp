#pragma once

#include <map>
#include <mutex>

#include "integrators/arena.hpp"

namespace orrery::runtime {

/// Owns the histories of a segment's `delayed` signals: a block for each delay of each replica.
///
/// The lanes of one kernel use blocks all over the heap. So their buffer spans the address space, and a block
/// is known by its index in that.
class DelayHistories {
 public:
  /// Answers Status::NeedsRoom. With `keeps_old`, the lane may yet be taken back to its earlier state.
  void make_room(const integrators::Arena& arena, std::size_t lane, bool keeps_old = false);
  void clear() {
    if (!blocks_.empty()) blocks_.clear();
  }
  [[nodiscard]] const std::map<double, ir::Memory>& blocks() const { return blocks_; }
  /// Takes a copy of `block`, and returns the copy's index.
  double adopt(ir::Memory block);

 private:
  void make_room(const model::TransportDelay& delay, const integrators::Arena& arena, std::size_t lane,
                 bool keeps_old);

  std::mutex mutex_;
  std::map<double, ir::Memory> blocks_;  ///< By index
};

}  // namespace orrery::runtime
