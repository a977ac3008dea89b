#include "ensemble/thread_worker.hpp"

#include <algorithm>

namespace orrery::ensemble {
namespace {

/// The kernel returns for a refill when no more than this share of its lanes is busy.
constexpr double kRefillShare = 0.87;

}  // namespace

ThreadWorker::ThreadWorker(Batch& batch)
    : Worker(batch),
      lanes_(batch.kernel.plan.lanes),
      pacer_(batch.kernel.work_per_step * static_cast<double>(lanes_) / 8),
      occupants_(lanes_, kIdle),
      backlog_(batch.ensemble, batch.tally) {}

void ThreadWorker::start_batch() {
  Worker::start_batch();
  backlog_.clear();
  rest_of_group_ = block_ = {};
  next_member_ = occupied_ = 0;
  std::ranges::fill(occupants_, kIdle);
  tile_.fill(controls_.status, static_cast<double>(integrators::Status::Finished));
}

bool ThreadWorker::take_block() {
  if (rest_of_group_.size() == 0) {
    const std::size_t round = batch_.next_round++;
    if (round >= batch_.share.rounds()) return false;
    rest_of_group_ = batch_.share.dealt(round);
  }
  if (rest_of_group_.begin > batch_.first_failure) return false;
  const std::size_t size = std::min(rest_of_group_.size(), Groups::kTile);
  block_ = {rest_of_group_.begin, rest_of_group_.begin + size};
  rest_of_group_.begin = block_.end;
  next_member_ = block_.begin;
  if (!batch_.kernel.plan.lockstep) backlog_.expect(block_);
  return true;
}

void ThreadWorker::load_block() {
  occupied_ = block_.size();
  if (occupied_ == 0) return;
  batch_.members.load(block_, tile_, 0);
  // Spare lanes repeat a member, so that they fail no sooner than it does.
  for (std::size_t lane = block_.size(); lane < lanes_; ++lane) batch_.members.move(tile_, 0, tile_, lane);
  wake(0, lanes_);
}

/// Whether any lane has a member.
bool ThreadWorker::fill_lanes() {
  if (batch_.kernel.plan.lockstep) {
    if (occupied_ > 0) return true;
    if (!take_block()) return false;
    load_block();
    return true;
  }
  for (std::size_t lane = 0; lane < lanes_; ++lane) {
    if (occupants_[lane] != kIdle) continue;
    if (next_member_ == block_.end && !(backlog_.has_room() && take_block())) {
      tile_.fill(controls_.least_busy, 0);
      return occupied_ > 0;
    }
    batch_.members.load({next_member_, next_member_ + 1}, tile_, lane);
    wake(lane, 1);
    occupants_[lane] = next_member_++;
    ++occupied_;
  }
  tile_.fill(controls_.least_busy, kRefillShare);
  return true;
}

void ThreadWorker::retire(Range members, std::size_t lane) {
  const auto count = static_cast<double>(members.size());
  report_.has_run = true;
  report_.rows = std::max(report_.rows, static_cast<std::size_t>(tile_.at(batch_.ensemble.row, lane)));
  report_.latest_time = std::max(report_.latest_time, tile_.at(batch_.kernel.model.signals.time, lane));
  report_.has_waiting = report_.has_waiting || tile_.status(lane) == integrators::Status::Waiting;
  report_.steps += count * tile_.at(controls_.steps, lane);
  report_.rejections += count * tile_.at(controls_.rejections, lane);
  report_.events += count * tile_.at(controls_.events, lane);
  if (controls_.divisions >= 0)
    report_.divisions += runtime::sum({&tile_.at(controls_.divisions, lane), members.size()});
  if (!batch_.is_rehearsal) batch_.members.store(members, tile_, lane);
  occupied_ -= members.size();
  batch_.members_done.fetch_add(members.size(), std::memory_order_relaxed);
}

void ThreadWorker::empty_lanes(const Heed& heed) {
  const bool lockstep = batch_.kernel.plan.lockstep;
  const double* statuses = &tile_.at(controls_.status);
  if (lockstep) {
    for (std::size_t lane = 0; lane < block_.size(); ++lane) note_failure(block_.begin + lane, lane);
    // A failure stops the whole vector of lanes. The members before it start again, as one may yet fail too.
    if (failure() && failure()->first >= block_.begin && failure()->first < block_.end) {
      block_.end = failure()->first;
      return load_block();
    }
    if (std::count(statuses, statuses + lanes_, static_cast<double>(integrators::Status::Running)) > 0)
      return;
    retire(block_, 0);
    batch_.tally.add(block_, static_cast<std::size_t>(tile_.at(batch_.ensemble.row)),
                     [&](std::size_t probe, std::size_t row) {
                       return &tile_.at(batch_.ensemble.probes[probe].history, 0, row);
                     });
    return;
  }
  for (std::size_t lane = 0; lane < lanes_; ++lane) {
    const std::size_t member = occupants_[lane];
    if (tile_.status(lane) == integrators::Status::NeedsRoom)
      batch_.histories.make_room(tile_, lane, batch_.is_rehearsal);
    if (statuses[lane] == static_cast<double>(integrators::Status::Running) || member == kIdle) continue;
    if (tile_.status(lane) == integrators::Status::NeedsImplicitStep) run_solo(lane, heed);
    if (is_under_way(tile_.status(lane))) continue;
    note_failure(member, lane);
    backlog_.take(member, tile_, lane);
    retire({member, member + 1}, lane);
    occupants_[lane] = kIdle;
  }
}

/// In the lanes where they are, if the model is small or sparse enough.
void ThreadWorker::take_implicit_steps() {
  const double* statuses = &tile_.at(controls_.status);
  if (!batch_.kernel.plan.implicit ||
      std::count(statuses, statuses + lanes_, static_cast<double>(integrators::Status::NeedsImplicitStep)) ==
          0)
    return;
  std::call_once(batch_.unrolled_built, [&] {
    if (implicit::UnrolledRosenbrock::suits_lanes(batch_.kernel))
      batch_.unrolled.emplace(batch_.kernel, batch_.settings, batch_.unrolled_totals);
  });
  const auto tiles_left =
      static_cast<double>(batch_.share.size() - batch_.members_done) / static_cast<double>(lanes_);
  report_.has_stiffened = true;
  if (batch_.unrolled) batch_.unrolled->step(tile_, unrolled_buffers_, 4 * tiles_left);
}

double ThreadWorker::time_sum() const {
  return runtime::sum({&tile_.at(batch_.kernel.model.signals.time), lanes_});
}

void ThreadWorker::work(const Poll& poll, const Heed& heed) {
  while (!batch_.is_paused && fill_lanes()) {
    const backend::Executable& engine = batch_.code.current();
    tile_.at(controls_.budget) = pacer_.budget();
    tile_.fill(controls_.passes, 0);
    if (!batch_.kernel.plan.lockstep) tile_.fill(controls_.busy_passes, 0);
    const double before = time_sum();
    const engines::Stopwatch stopwatch;
    engine.run(integrators::Kernel::kAdvance, tile_.buffers());
    take_implicit_steps();
    const double seconds = stopwatch.seconds();
    const double covered = time_sum() - before;
    const double passes = runtime::sum({&tile_.at(controls_.passes), lanes_});
    pacer_.note(*std::max_element(&tile_.at(controls_.passes), &tile_.at(controls_.passes) + lanes_),
                seconds);
    report_.all_passes += passes;
    report_.busy_passes += batch_.kernel.plan.lockstep
                               ? passes * static_cast<double>(occupied_) / static_cast<double>(lanes_)
                               : runtime::sum({&tile_.at(controls_.busy_passes), lanes_});
    empty_lanes(heed);
    poll(seconds, covered);
  }
}

}  // namespace orrery::ensemble
