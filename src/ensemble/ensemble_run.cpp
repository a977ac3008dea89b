#include "ensemble/ensemble_run.hpp"

#include <fmt/core.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ensemble/device/device_worker.hpp"
#include "ensemble/thread_worker.hpp"
#include "integrators/stage_memory.hpp"
#include "passes/slices.hpp"
#include "runtime/breakdown.hpp"
#include "runtime/failure.hpp"

namespace orrery::ensemble {
namespace {

/// Waking another thread costs about this much.
constexpr double kSecondsWorthSharing = 5e-5;
constexpr double kSecondsBetweenPolls = 2e-3;

/// Lanes in lockstep share their clock, and also the choice of when to evaluate the derivatives again.
integrators::Plan lane_plan(const passes::Ensemble& ensemble, integrators::Plan plan) {
  plan.lanes = Groups::kTile;
  plan.lockstep = ensemble.share_a_clock && !plan.is_adaptive() && ensemble.members.zero_crossings.empty() &&
                  ensemble.members.delays.empty() &&
                  !passes::reads_any(passes::Slices(ensemble.members).disturbed, ensemble.is_individual) &&
                  (plan.check == integrators::Plan::Check::Never ||
                   integrators::can_divide_in_lockstep(ensemble.members));
  return plan;
}

/// Members that go their own ways need their own copy of everything that changes.
model::Model with_private_variables(model::Model model, const integrators::Plan& plan) {
  if (plan.lockstep) return model;
  const model::Signals& s = model.signals;
  for (const int signal : {s.time, s.stride, s.first, s.fresh, s.stepped, s.sampled})
    model.variables[signal].per_lane = true;
  if (plan.is_adaptive()) model.variables[s.step].per_lane = true;
  if (model.has_timetables()) model.variables[model.reached].per_lane = true;
  for (const model::Clock& clock : model.clocks) {
    model.variables[clock.due].per_lane = true;
    if (const auto& timetable = clock.timetable)
      model.variables[timetable->first_due].per_lane = model.variables[timetable->upcoming].per_lane = true;
  }
  for (const model::State& state : model.states) model.variables[state.variable].per_lane = true;
  for (const model::Equation& equation : model.equations) {
    model::Variable& target = model.variables[equation.variable()];
    target.per_lane = !target.has_owners;
  }
  return model;
}

integrators::Plan overview_plan(const passes::Ensemble& ensemble, const integrators::Plan& plan) {
  if (!ensemble.overview.states.empty()) return plan;
  return {.step_may_change = plan.step_may_change && ensemble.share_a_clock,
          .samples_each_step = plan.samples_each_step,
          .is_backward = plan.is_backward};
}

}  // namespace

EnsembleRun::Solo::Solo(const model::Model& model, const integrators::Plan& plan,
                        const runtime::Context& context)
    : kernel(with_private_variables(model, plan), plan),
      code(kernel.module, context.settings, context.totals) {}

EnsembleRun::EnsembleRun(passes::Ensemble ensemble, const integrators::Plan& plan,
                         const runtime::Context& context, bool uses_device)
    : context_(context),
      ensemble_(std::move(ensemble)),
      solo_plan_(lane_plan(ensemble_, plan)),
      kernel_(with_private_variables(ensemble_.members, solo_plan_), solo_plan_),
      code_(kernel_.module, context.settings, context.totals),
      overview_(ensemble_.overview, overview_plan(ensemble_, plan),
                {context.store, context.settings, overview_totals_, context.hidden, nullptr,
                 context.statements, nullptr, context.timetables},
                runtime::Instance::Scalars::Copied),
      share_(ensemble_.size, ensemble_.members.is_replicated ? *context.settings.ranks : alone_),
      members_(ensemble_, share_, kernel_, context),
      tally_(ensemble_, share_),
      batch_{ensemble_, share_, members_, tally_, kernel_, code_, {}, context.settings, *context.histories} {
  solo_plan_.lanes = 1;
  batch_.solo = [this] {
    std::call_once(solo_built_,
                   [&] { solo_ = std::make_unique<Solo>(ensemble_.members, solo_plan_, context_); });
    return std::pair{&solo_->kernel, &solo_->code};
  };
  if (!uses_device) return;
  auto worker = std::make_unique<DeviceWorker>(batch_, context_);
  device_ = worker.get();
  workers_.push_back(std::move(worker));
}

void EnsembleRun::start_batch() {
  batch_.is_rehearsal = rehearsals_left_ > 0;
  batch_.next_round = batch_.members_done = 0;
  batch_.partly_done = 0;
  batch_.first_failure = ensemble_.size;
  members_.start_batch();
  if (batch_.is_rehearsal) members_.owned_arrays().start_rehearsal();
  for (const auto& worker : workers_) worker->start_batch();
}

bool EnsembleRun::work(runtime::Observer& observer) {
  const std::size_t threads =
      device_ != nullptr ? 1 : std::min(engines::wanted_threads(context_.settings), share_.rounds());
  const auto members = static_cast<double>(share_.size());
  const auto add_workers = [&](std::size_t count) {
    while (workers_.size() < count)
      workers_.emplace_back(std::make_unique<ThreadWorker>(batch_))->start_batch();
  };
  std::optional<tbb::task_group> helpers;
  const auto recruit = [&] {
    add_workers(threads);
    context_.totals.threads = std::max(context_.totals.threads, static_cast<int>(threads));
    helpers.emplace();
    for (std::size_t i = 1; i < threads; ++i)
      helpers->run([this, i] { workers_[i]->work([](double, double) {}, [](double) {}); });
  };

  // The observer, and the choice of engine, stay with the calling thread.
  double since_poll = 0;
  const auto share_done = [&] {
    return (static_cast<double>(batch_.members_done) + batch_.partly_done) / members;
  };
  const auto time_reached = [&] {
    return std::min(batch_.start + share_done() * batch_.length, schedule_.end());
  };
  const auto heed = [&](double seconds) {
    since_poll += seconds;
    if (since_poll < kSecondsBetweenPolls) return;
    since_poll = 0;
    warn_of_solos(workers_[0]->report(), observer);
    batch_.note_failure(share_.ranks().gossip(batch_.first_failure));
    const double time = time_reached();
    if (!observer.proceed(time,
                          schedule_.span > 0 ? (time - schedule_.start) / schedule_.span : share_done()))
      batch_.is_paused = true;
  };
  const auto poll = [&](double seconds, double covered) {
    seconds_ += seconds;
    covered_ += covered;
    const double done = share_done();
    const double time = time_reached();
    const double pace = covered_ > 0 ? seconds_ / covered_ : 0;
    const double seconds_left = schedule_.span > 0 ? pace * members * (schedule_.end() - time)
                                                   : seconds * (1 - done) * members / Groups::kTile;
    // The first steps under error control are tiny, and a member may end early. So until one has finished,
    // each is taken to need only a few times what it has had.
    const bool is_predictable = kernel_.plan.lockstep || done > 0 || batch_.start > schedule_.start;
    const double by_members =
        done > 0 && batch_.length == schedule_.span ? seconds_ * (1 - done) / done : seconds_left;
    code_.note(seconds, is_predictable ? std::min(seconds_left, by_members)
                                       : std::min(seconds_left, 4 * seconds_ * members / Groups::kTile));
    const double left_in_batch =
        schedule_.span > 0 ? pace * members * (1 - done) * batch_.length : seconds_left;
    if (!helpers && threads > 1 && left_in_batch > kSecondsWorthSharing && !code_.is_compiling()) recruit();
    heed(seconds);
  };

  add_workers(1);
  // Helpers that were paused have members in their lanes.
  if (batch_.is_paused.exchange(false) && workers_.size() > 1) recruit();
  try {
    workers_[0]->work(poll, heed);
  } catch (...) {
    batch_.is_paused = true;
    if (helpers) helpers->wait();
    throw;
  }
  if (helpers) helpers->wait();
  return !batch_.is_paused;
}

Worker::Report EnsembleRun::combined_report() {
  Worker::Report own;
  const Worker::Failure* first = &workers_[0]->failure();
  for (const auto& worker : workers_) {
    own.merge(worker->report());
    const Worker::Failure& failure = worker->failure();
    if (failure && (!*first || failure->first < (*first)->first)) first = &failure;
  }
  ranks::Ranks& ranks = share_.ranks();
  ranks.meet(batch_.first_failure);
  try {
    ranks.throw_first(*first ? std::optional((*first)->second) : std::nullopt, *first ? (*first)->first : 0);
  } catch (const syntax::Error& failure) {
    throw runtime::Breakdown(failure);
  }

  Worker::Report all;
  for (const Worker::Report& report : ranks.gather(own)) all.merge(report);
  return all;
}

void EnsembleRun::warn_of_solos(const Worker::Report& report, runtime::Observer& observer) {
  if (device_ == nullptr || !report.has_run_solo || std::exchange(has_warned_of_solos_, true)) return;
  observer.warn(kernel_.model.where,
                "some replicas go on on the processor, because " + device_->reason_for_solos());
}

bool EnsembleRun::finish_batch(runtime::Observer& observer) {
  const Worker::Report report = combined_report();
  warn_of_solos(report, observer);
  const integrators::Arena& shared = overview_.arena();
  for (std::size_t s = 0; s < ensemble_.summaries.size(); ++s) {
    const passes::Summary& summary = ensemble_.summaries[s];
    tally_.pool(s, {&shared.at(summary.table), report.rows});
    if (summary.feed >= 0) members_.prototype().fill(summary.feed, shared.at(summary.table));
  }
  if (batch_.is_rehearsal) {
    members_.owned_arrays().end_rehearsal();
    --rehearsals_left_;
    return true;
  }
  rehearsals_left_ = ensemble_.rehearsals;
  latest_time_ = std::max(latest_time_, report.latest_time);
  busy_passes_ += report.busy_passes;
  all_passes_ += report.all_passes;
  context_.totals.steps += static_cast<std::uint64_t>(report.steps);
  context_.totals.rejected_steps += static_cast<std::uint64_t>(report.rejections);
  context_.totals.events += static_cast<std::uint64_t>(report.events);
  context_.totals.extra_steps += static_cast<std::uint64_t>(report.divisions);
  context_.totals.has_stiffened = context_.totals.has_stiffened || report.has_stiffened;
  const auto busy =
      std::ranges::find_if(workers_, [](const auto& worker) { return worker->report().has_run; });
  if (busy != workers_.end()) members_.next_batch((*busy)->arena());

  const integrators::Controls& controls = shared.kernel().controls;
  if (!report.has_waiting) shared.at(controls.end) = latest_time_;
  shared.at(ensemble_.last_end) = report.has_waiting ? HUGE_VAL : latest_time_;
  shared.at(ensemble_.row) = shared.at(ensemble_.overview.signals.full) = 0;
  shared.at(ensemble_.row_limit) = static_cast<double>(report.rows);
  if (shared.status() == integrators::Status::Waiting)
    shared.at(controls.status) = static_cast<double>(integrators::Status::Running);
  while (shared.status() == integrators::Status::Running && !overview_.advance(observer))
    batch_.is_paused = true;
  batch_.start = latest_time_;
  return report.has_waiting;
}

void EnsembleRun::begin(const runtime::Schedule& schedule, runtime::Observer& observer) {
  schedule_ = schedule;
  batch_.rule = schedule.rule;
  batch_.is_paused = false;
  const auto most_rows = static_cast<double>(tally_.most_rows());
  const bool has_batches =
      !ensemble_.probes.empty() && (schedule.last_sample + 1 >= most_rows || ensemble_.has_clocked_rows);
  const double rows = has_batches ? most_rows : std::min(most_rows, schedule.last_sample + 2);
  members_.start_run(schedule, has_batches);
  members_.prototype().fill(ensemble_.row_limit, rows);
  tally_.start_run(static_cast<std::size_t>(rows), context_.store);

  runtime::Schedule coarse = schedule;
  if (schedule.plan.is_adaptive()) coarse.step = schedule.span / schedule.last_sample;
  overview_.begin(coarse, observer);
  if (observer.is_drawing()) tally_.start_drawing();
  if (kernel_.model.has_timetables()) overview_.adopt_slack(members_.prototype(), coarse);
  rehearsals_left_ = ensemble_.rehearsals;
  batch_.start = latest_time_ = schedule.start;
  batch_.length = has_batches ? std::min(schedule.span, rows * schedule.interval) : schedule.span;
  covered_ = seconds_ = busy_passes_ = all_passes_ = 0;
  if (device_ != nullptr) device_->start_run(has_batches);
  start_batch();
}

void EnsembleRun::finish(runtime::Observer& observer) {
  if (device_ != nullptr) device_->end_run();
  members_.owned_arrays().collect(share_);
  overview_.arena().at(ensemble_.overview.signals.time) = latest_time_;
  overview_.end(observer);
  context_.totals.busy_lanes = busy_passes_ / all_passes_;
  context_.totals.extra_steps += overview_totals_.extra_steps;
  context_.totals.compile_seconds += std::exchange(overview_totals_, {}).compile_seconds;
  if (const model::Equation* culprit = has_warned_ ? nullptr : members_.find_infinity()) {
    runtime::warn_of_infinity(kernel_.model, *culprit, observer);
    has_warned_ = true;
  }
}

runtime::Ending EnsembleRun::run(const runtime::Schedule& schedule, runtime::Observer& observer) {
  const engines::Stopwatch stopwatch;
  try {
    const runtime::Ending ending = run_batches(schedule, observer);
    context_.totals.run_seconds += stopwatch.seconds();
    return ending;
  } catch (...) {
    if (device_ != nullptr) device_->end_run();
    throw;
  }
}

runtime::Ending EnsembleRun::run_batches(const runtime::Schedule& schedule, runtime::Observer& observer) {
  if (!std::exchange(is_under_way_, false) || !schedule.resumed) begin(schedule, observer);
  const auto pause = [&] {
    if (device_ != nullptr) device_->publish();
    is_under_way_ = true;
    return runtime::Ending::Paused;
  };
  while (true) {
    if (!work(observer)) return pause();
    if (!finish_batch(observer)) break;
    start_batch();
    if (batch_.is_paused ||
        !observer.proceed(batch_.start, (batch_.start - schedule_.start) / schedule_.span))
      return pause();
  }
  finish(observer);
  return latest_time_ < schedule_.end() ? runtime::Ending::Terminated : runtime::Ending::Complete;
}

}  // namespace orrery::ensemble
