#include "run/history.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "model/lags.hpp"

namespace orrery::run {
namespace {

/// Steps are kept however old they are until there are this many, in case the delay grows.
constexpr std::size_t kStepsAlwaysKept = 1 << 18;
constexpr std::size_t kStepsKeptByReplica = 64;

double index_of(const double* address) {
  const std::uintptr_t index = std::bit_cast<std::uintptr_t>(address) / sizeof(double) - 1;
  return static_cast<double>(index);
}

}  // namespace

double* Histories::buffer() { return std::bit_cast<double*>(sizeof(double)); }

double Histories::adopt(ir::Memory block) {
  const double index = index_of(block.data());
  blocks_.emplace(index, std::move(block));
  return index;
}

void Histories::make_room(const Data& data, std::size_t lane, bool keeps_old) {
  const std::scoped_lock lock(mutex_);
  for (const model::Lag& lag : data.kernel().model.lags) {
    if (data.at(lag.steps, lane) + 2 > data.at(lag.capacity, lane)) make_room(lag, data, lane, keeps_old);
  }
  data.at(data.kernel().controls.status, lane) = static_cast<double>(Status::Running);
}

void Histories::make_room(const model::Lag& lag, const Data& data, std::size_t lane, bool keeps_old) {
  const model::Model& model = data.kernel().model;
  const auto count = [&](int variable) { return static_cast<std::size_t>(data.at(variable, lane)); };
  const auto old = blocks_.find(data.at(lag.block, lane));
  const double* block = old != blocks_.end() ? old->second.data() : nullptr;
  std::span<const double> starts(block, count(lag.steps));
  std::span<const double> jumps(block + count(lag.capacity), count(lag.jumps));
  std::span<const double> records(block + 2 * count(lag.capacity), starts.size() * model::kRecordSize);

  const bool has_forgotten = !starts.empty() && data.at(lag.earliest, lane) == starts.front();
  const std::size_t kept = model.is_replicated && lag.is_constant ? kStepsKeptByReplica : kStepsAlwaysKept;
  const bool forgets = has_forgotten || starts.size() > kept;
  if (forgets) {
    const double horizon = starts.back() - 2 * data.at(lag.longest, lane);
    const auto expired = [&](std::span<const double> times) {
      return static_cast<std::size_t>(
          std::max<std::ptrdiff_t>(std::ranges::lower_bound(times, horizon) - times.begin() - 1, 0));
    };
    if (expired(starts) > 0) data.at(lag.earliest, lane) = starts[expired(starts)];
    records = records.subspan(expired(starts) * model::kRecordSize);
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
    data.at(lag.steps, lane) = static_cast<double>(starts.size());
    data.at(lag.jumps, lane) = static_cast<double>(jumps.size());
  };
  // Fresh memory for each turn of a short history would cost as much as its steps.
  if (capacity == count(lag.capacity) && !keeps_old) return move_to(old->second.data());
  ir::Memory room = std::move(
      *model::Workspace::allocate(static_cast<double>(capacity * (2 + model::kRecordSize)), lag.where));
  move_to(room.data());
  data.at(lag.capacity, lane) = static_cast<double>(capacity);
  const double index = data.at(lag.block, lane) = index_of(room.data());
  if (old != blocks_.end() && !keeps_old) blocks_.erase(old);
  blocks_.emplace(index, std::move(room));
}

}  // namespace orrery::run
