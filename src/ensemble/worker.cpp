#include "ensemble/worker.hpp"

#include <algorithm>
#include <utility>

#include "runtime/failure.hpp"

namespace orrery::ensemble {

void Batch::note_failure(std::size_t member) {
  for (std::size_t first = first_failure;
       member < first && !first_failure.compare_exchange_weak(first, member);) {
  }
}

void Worker::Report::merge(const Report& other) {
  rows = std::max(rows, other.rows);
  latest_time = std::max(latest_time, other.latest_time);
  has_waiting = has_waiting || other.has_waiting;
  has_stiffened = has_stiffened || other.has_stiffened;
  has_run_solo = has_run_solo || other.has_run_solo;
  steps += other.steps;
  rejections += other.rejections;
  events += other.events;
  divisions += other.divisions;
  busy_passes += other.busy_passes;
  all_passes += other.all_passes;
}

std::vector<int> counters_of(const passes::Ensemble& ensemble, const integrators::Kernel& kernel) {
  const integrators::Controls& c = kernel.controls;
  std::vector counters = {ensemble.row, kernel.model.signals.full, c.steps, c.rejections, c.events, c.passes};
  if (c.divisions >= 0) counters.push_back(c.divisions);
  return counters;
}

Worker::Worker(Batch& batch)
    : batch_(batch),
      controls_(batch.kernel.controls),
      tile_(batch.kernel),
      counters_(counters_of(batch.ensemble, batch.kernel)) {}

void Worker::start_batch() {
  report_ = {};
  failure_.reset();
  batch_.members.load_constants(tile_);
  if (solo_) batch_.members.load_constants(*solo_);
}

void Worker::wake(std::size_t lane, std::size_t count) {
  for (const int counter : counters_) std::fill_n(&tile_.at(counter, lane), count, 0.0);
  double* status = &tile_.at(controls_.status, lane);
  std::replace(status, status + count, static_cast<double>(integrators::Status::Waiting),
               static_cast<double>(integrators::Status::Running));
}

void Worker::note_failure(std::size_t member, std::size_t lane) {
  const auto error = batch_.is_rehearsal ? std::nullopt : runtime::failure_of(tile_, lane, member + 1);
  if (!error || (failure_ && failure_->first < member)) return;
  failure_.emplace(member, *error);
  batch_.note_failure(member);
}

void Worker::run_solo(std::size_t lane, const Heed& heed) {
  report_.has_stiffened = report_.has_run_solo = true;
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

}  // namespace orrery::ensemble
