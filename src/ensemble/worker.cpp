#include "ensemble/worker.hpp"

#include <algorithm>
#include <utility>

#include "runtime/failure.hpp"

namespace orrery::ensemble {
namespace {

/// The kernel returns for a refill when no more than this share of its lanes is busy.
constexpr double kRefillShare = 0.87;

bool is_under_way(integrators::Status status) {
  return status == integrators::Status::Running || status == integrators::Status::NeedsImplicitStep;
}

}  // namespace

void Batch::note_failure(std::size_t member) {
  for (std::size_t first = first_failure;
       member < first && !first_failure.compare_exchange_weak(first, member);) {
  }
}

void Worker::Report::merge(const Report& other) {
  rows = std::max(rows, other.rows);
  latest_time = std::max(latest_time, other.latest_time);
  has_waiting = has_waiting || other.has_waiting;
  steps += other.steps;
  rejections += other.rejections;
  events += other.events;
  divisions += other.divisions;
  busy_passes += other.busy_passes;
  all_passes += other.all_passes;
}

Worker::Worker(Batch& batch)
    : batch_(batch),
      controls_(batch.kernel.controls),
      lanes_(batch.kernel.plan.lanes),
      tile_(batch.kernel),
      pacer_(batch.kernel.work_per_step * static_cast<double>(lanes_) / 8),
      occupants_(lanes_, kIdle),
      backlog_(batch.ensemble, batch.tally) {}

void Worker::start_batch() {
  report_ = {};
  failure_.reset();
  backlog_.clear();
  rest_of_group_ = block_ = {};
  next_member_ = occupied_ = 0;
  std::ranges::fill(occupants_, kIdle);
  tile_.fill(controls_.status, static_cast<double>(integrators::Status::Finished));
  batch_.members.load_constants(tile_);
  if (solo_) batch_.members.load_constants(*solo_);
}

bool Worker::take_block() {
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

/// Lets members that waited at the end of the last batch go on.
void Worker::wake(std::size_t lane, std::size_t count) {
  const model::Signals& signals = batch_.kernel.model.signals;
  for (const int counter : {batch_.ensemble.row, signals.full, controls_.steps, controls_.rejections,
                            controls_.events, controls_.passes}) {
    std::fill_n(&tile_.at(counter, lane), count, 0.0);
  }
  if (controls_.divisions >= 0) std::fill_n(&tile_.at(controls_.divisions, lane), count, 0.0);
  double* status = &tile_.at(controls_.status, lane);
  std::replace(status, status + count, static_cast<double>(integrators::Status::Waiting),
               static_cast<double>(integrators::Status::Running));
}

/// Whether any lane has a member.
bool Worker::fill_lanes() {
  if (batch_.kernel.plan.lockstep) {
    if (occupied_ > 0) return true;
    if (!take_block()) return false;
    batch_.members.load(block_, tile_, 0);
    // Spare lanes repeat a member, so that they fail no sooner than it does.
    for (std::size_t lane = block_.size(); lane < lanes_; ++lane) batch_.members.move(tile_, 0, tile_, lane);
    wake(0, lanes_);
    occupied_ = block_.size();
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

void Worker::retire(Range members, std::size_t lane) {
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

void Worker::empty_lanes(const Heed& heed) {
  const bool lockstep = batch_.kernel.plan.lockstep;
  const auto note_failure = [&](std::size_t member, std::size_t lane) {
    const auto error = batch_.is_rehearsal ? std::nullopt : runtime::failure_of(tile_, lane, member + 1);
    if (!error || (failure_ && failure_->first < member)) return;
    failure_.emplace(member, *error);
    batch_.note_failure(member);
  };
  const double* statuses = &tile_.at(controls_.status);
  if (lockstep) {
    if (std::count(statuses, statuses + lanes_, static_cast<double>(integrators::Status::Running)) > 0)
      return;
    const auto has_failed = [](double status) {
      return status != static_cast<double>(integrators::Status::Finished) &&
             status != static_cast<double>(integrators::Status::Waiting);
    };
    for (std::size_t lane = 0; lane < block_.size(); ++lane) {
      if (has_failed(statuses[lane])) note_failure(block_.begin + lane, lane);
    }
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

/// In the lanes where they are, if the model is small enough.
void Worker::take_implicit_steps() {
  const double* statuses = &tile_.at(controls_.status);
  if (!batch_.kernel.plan.implicit ||
      std::count(statuses, statuses + lanes_, static_cast<double>(integrators::Status::NeedsImplicitStep)) ==
          0)
    return;
  std::call_once(batch_.unrolled_built, [&] {
    if (implicit::UnrolledRosenbrock::suits(batch_.kernel) ||
        implicit::UnrolledRosenbrock::suits_tables(batch_.kernel))
      batch_.unrolled.emplace(batch_.kernel, batch_.settings, batch_.unrolled_totals);
  });
  const auto tiles_left =
      static_cast<double>(batch_.share.size() - batch_.members_done) / static_cast<double>(lanes_);
  if (batch_.unrolled) batch_.unrolled->step(tile_, unrolled_buffers_, 4 * tiles_left);
}

/// Takes a member to the end of the batch in one lane, where the host can step it.
void Worker::run_solo(std::size_t lane, const Heed& heed) {
  const auto [kernel, code] = batch_.solo();
  if (!solo_) {
    batch_.members.load_constants(solo_.emplace(*kernel));
    implicit_ = implicit::make_implicit_rule(batch_.rule, *solo_, batch_.settings, solo_totals_);
  }
  const integrators::Arena& solo = *solo_;
  batch_.members.move(tile_, lane, solo, 0);
  solo.at(controls_.restarted) = 1;
  solo.at(controls_.budget) = 1000;
  solo.at(controls_.least_busy) = 0;
  const engines::Stopwatch stopwatch;
  const backend::Executable& engine = code->current();
  double heeded = 0;
  const std::function<bool()> may_go_on = [&] {
    const double seconds = stopwatch.seconds();
    heed(seconds - std::exchange(heeded, seconds));
    return !batch_.is_paused;
  };
  for (std::size_t round = 1; is_under_way(solo.status()) && !batch_.is_paused; ++round) {
    // Reading the clock takes as long as a step of a small model.
    if (round % 16 == 0) may_go_on();
    if (solo.status() == integrators::Status::NeedsImplicitStep) implicit_->step(may_go_on);
    if (solo.status() == integrators::Status::Running)
      engine.run(integrators::Kernel::kAdvance, solo.buffers());
    if (solo.status() == integrators::Status::NeedsRoom)
      batch_.histories.make_room(solo, 0, batch_.is_rehearsal);
  }
  code->note(stopwatch.seconds(), stopwatch.seconds() * static_cast<double>(std::min<std::size_t>(
                                                            batch_.share.size() - batch_.members_done, 100)));
  batch_.members.move(solo, 0, tile_, lane);
}

double Worker::time_sum() const {
  return runtime::sum({&tile_.at(batch_.kernel.model.signals.time), lanes_});
}

void Worker::work(const std::function<void(double seconds, double covered)>& poll, const Heed& heed) {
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
