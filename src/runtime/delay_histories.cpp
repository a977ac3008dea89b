#include "runtime/delay_histories.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "model/store.hpp"
#include "passes/delay_history.hpp"

namespace orrery::runtime {
namespace {

/// Steps are kept however old they are until there are this many, in case the delay grows.
constexpr std::size_t kStepsAlwaysKept = 1 << 18;
constexpr std::size_t kStepsKeptByReplica = 64;

double index_of(const double* address) {
  const std::uintptr_t index = std::bit_cast<std::uintptr_t>(address) / sizeof(double) - 1;
  return static_cast<double>(index);
}

}  // namespace

double DelayHistories::adopt(ir::Memory block) {
  const double index = index_of(block.data());
  blocks_.emplace(index, std::move(block));
  return index;
}

void DelayHistories::make_room(const integrators::Arena& arena, std::size_t lane, bool keeps_old) {
  const std::scoped_lock lock(mutex_);
  for (const model::TransportDelay& delay : arena.kernel().model.delays) {
    if (arena.at(delay.steps, lane) + 2 > arena.at(delay.capacity, lane))
      make_room(delay, arena, lane, keeps_old);
  }
  arena.at(arena.kernel().controls.status, lane) = static_cast<double>(integrators::Status::Running);
}

void DelayHistories::make_room(const model::TransportDelay& delay, const integrators::Arena& arena,
                               std::size_t lane, bool keeps_old) {
  const model::Model& model = arena.kernel().model;
  const auto count = [&](int variable) { return static_cast<std::size_t>(arena.at(variable, lane)); };
  const auto old = blocks_.find(arena.at(delay.block, lane));
  const double* block = old != blocks_.end() ? old->second.data() : nullptr;
  std::span<const double> starts(block, count(delay.steps));
  std::span<const double> jumps(block + count(delay.capacity), count(delay.jumps));
  std::span<const double> records(block + 2 * count(delay.capacity), starts.size() * passes::kRecordSize);

  const bool has_forgotten = !starts.empty() && arena.at(delay.earliest, lane) == starts.front();
  const std::size_t kept = model.is_replicated && delay.is_constant ? kStepsKeptByReplica : kStepsAlwaysKept;
  const bool forgets = has_forgotten || starts.size() > kept;
  if (forgets) {
    const double horizon = starts.back() - 2 * arena.at(delay.longest, lane);
    const auto expired = [&](std::span<const double> times) {
      return static_cast<std::size_t>(
          std::max<std::ptrdiff_t>(std::ranges::lower_bound(times, horizon) - times.begin() - 1, 0));
    };
    if (expired(starts) > 0) arena.at(delay.earliest, lane) = starts[expired(starts)];
    records = records.subspan(expired(starts) * passes::kRecordSize);
    jumps = jumps.subspan(expired(jumps));
    starts = starts.subspan(expired(starts));
  }

  const std::size_t doubled = 2 * std::max(starts.size(), jumps.size());
  const std::size_t capacity = forgets ? std::max<std::size_t>(doubled, model.is_replicated ? 16 : 1024)
                                       : std::clamp<std::size_t>(doubled, 16, kept + 4);
  const auto move_to = [&](double* room) {
    const auto move = [](std::span<const double> from, double* to) {
      if (!from.empty()) std::memmove(to, from.data(), from.size_bytes());
    };
    move(starts, room);
    move(jumps, room + capacity);
    move(records, room + 2 * capacity);
    arena.at(delay.steps, lane) = static_cast<double>(starts.size());
    arena.at(delay.jumps, lane) = static_cast<double>(jumps.size());
  };
  // Fresh memory each time that a short history fills would cost as much as its steps.
  if (capacity == count(delay.capacity) && !keeps_old) return move_to(old->second.data());
  ir::Memory room = std::move(
      *model::Store::allocate(static_cast<double>(capacity * (2 + passes::kRecordSize)), delay.where));
  move_to(room.data());
  arena.at(delay.capacity, lane) = static_cast<double>(capacity);
  const double index = arena.at(delay.block, lane) = index_of(room.data());
  if (old != blocks_.end() && !keeps_old) blocks_.erase(old);
  blocks_.emplace(index, std::move(room));
}

}  // namespace orrery::runtime
