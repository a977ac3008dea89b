#include "run/ensemble_run.hpp"

#include <fmt/core.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/passes.hpp"
#include "run/breakdown.hpp"

namespace orrery::run {
namespace {

/// Waking another thread costs about this much.
constexpr double kSecondsWorthSharing = 5e-5;
constexpr double kSecondsBetweenPolls = 2e-3;

/// Lanes in lockstep share their clock, and also the choice of when to evaluate the derivatives again.
Plan lane_plan(const model::Ensemble& ensemble, Plan plan) {
  plan.lanes = Groups::kTile;
  plan.lockstep = ensemble.share_a_clock && !plan.is_adaptive() && ensemble.members.watches.empty() &&
                  ensemble.members.lags.empty() &&
                  !model::reads_any(model::Passes(ensemble.members).disturbed, ensemble.is_individual);
  return plan;
}

/// Members that go their own ways need their own copy of everything that changes.
model::Model with_private_variables(model::Model model, const Plan& plan) {
  if (plan.lockstep) return model;
  const model::Signals& s = model.signals;
  for (const int signal : {s.time, s.stride, s.first, s.fresh, s.stepped, s.sampled})
    model.variables[signal].per_lane = true;
  if (plan.is_adaptive()) model.variables[s.step].per_lane = true;
  for (const model::Clock& clock : model.clocks) model.variables[clock.due].per_lane = true;
  for (const model::Equation& equation : model.equations)
    model.variables[equation.variable()].per_lane = true;
  return model;
}

Plan overview_plan(const model::Ensemble& ensemble, const Plan& plan) {
  if (!ensemble.overview.states.empty()) return plan;
  return {.step_may_change = plan.step_may_change && ensemble.share_a_clock,
          .samples_each_step = plan.samples_each_step};
}

}  // namespace

EnsembleRun::Solo::Solo(const model::Model& model, const Plan& plan, const Context& context)
    : kernel(with_private_variables(model, plan), plan),
      code(kernel.module, context.settings, context.totals) {}

EnsembleRun::EnsembleRun(model::Ensemble ensemble, const Plan& plan, const Context& context)
    : context_(context),
      ensemble_(std::move(ensemble)),
      solo_plan_(lane_plan(ensemble_, plan)),
      kernel_(with_private_variables(ensemble_.members, solo_plan_), solo_plan_),
      code_(kernel_.module, context.settings, context.totals),
      overview_(ensemble_.overview, overview_plan(ensemble_, plan),
                {context.workspace, context.settings, overview_totals_, context.hidden}),
      share_(ensemble_.size, ensemble_.members.is_replicated ? *context.settings.ranks : alone_),
      roster_(ensemble_, share_, kernel_, context),
      tally_(ensemble_, share_),
      leg_{ensemble_, share_, roster_, tally_, kernel_, code_, {}, context.settings, *context.histories} {
  solo_plan_.lanes = 1;
  leg_.solo = [this] {
    std::call_once(solo_built_,
                   [&] { solo_ = std::make_unique<Solo>(ensemble_.members, solo_plan_, context_); });
    return std::pair{&solo_->kernel, &solo_->code};
  };
}

void EnsembleRun::start_leg() {
  leg_.is_rehearsal = rehearsals_left_ > 0;
  leg_.next_turn = leg_.members_done = 0;
  leg_.first_failure = ensemble_.size;
  roster_.start_leg();
  for (const auto& worker : workers_) worker->start_leg();
}

bool EnsembleRun::work(Observer& observer) {
  const std::size_t threads = std::min(wanted_threads(context_.settings), share_.turns());
  const auto members = static_cast<double>(share_.size());
  const auto add_workers = [&](std::size_t count) {
    while (workers_.size() < count) workers_.emplace_back(std::make_unique<Worker>(leg_))->start_leg();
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
  const auto share_done = [&] { return static_cast<double>(leg_.members_done) / members; };
  const auto time_reached = [&] {
    return std::min(leg_start_ + share_done() * leg_length_, schedule_.end());
  };
  const auto heed = [&](double seconds) {
    since_poll += seconds;
    if (since_poll < kSecondsBetweenPolls) return;
    since_poll = 0;
    leg_.note_failure(share_.ranks().gossip(leg_.first_failure));
    const double time = time_reached();
    if (!observer.proceed(time,
                          schedule_.span > 0 ? (time - schedule_.start) / schedule_.span : share_done()))
      leg_.is_paused = true;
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
    const bool is_predictable = kernel_.plan.lockstep || done > 0 || leg_start_ > schedule_.start;
    const double by_members =
        done > 0 && leg_length_ == schedule_.span ? seconds_ * (1 - done) / done : seconds_left;
    code_.note(seconds, is_predictable ? std::min(seconds_left, by_members)
                                       : std::min(seconds_left, 4 * seconds_ * members / Groups::kTile));
    const double left_in_leg = schedule_.span > 0 ? pace * members * (1 - done) * leg_length_ : seconds_left;
    if (!helpers && threads > 1 && left_in_leg > kSecondsWorthSharing && !code_.is_compiling()) recruit();
    heed(seconds);
  };

  add_workers(1);
  // Helpers that were paused have members in their lanes.
  if (leg_.is_paused.exchange(false) && workers_.size() > 1) recruit();
  try {
    workers_[0]->work(poll, heed);
  } catch (...) {
    leg_.is_paused = true;
    if (helpers) helpers->wait();
    throw;
  }
  if (helpers) helpers->wait();
  return !leg_.is_paused;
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
  ranks.meet(leg_.first_failure);
  try {
    ranks.throw_first(*first ? std::optional((*first)->second) : std::nullopt, *first ? (*first)->first : 0);
  } catch (const syntax::Error& failure) {
    throw Breakdown(failure);
  }

  Worker::Report all;
  for (const Worker::Report& report : ranks.gather(own)) all.merge(report);
  return all;
}

bool EnsembleRun::finish_leg(Observer& observer) {
  const Worker::Report report = combined_report();
  const Data& shared = overview_.data();
  for (std::size_t s = 0; s < ensemble_.summaries.size(); ++s) {
    const model::Summary& summary = ensemble_.summaries[s];
    tally_.pool(s, {&shared.at(summary.table), report.rows});
    if (summary.feed >= 0) roster_.prototype().fill(summary.feed, shared.at(summary.table));
  }
  if (leg_.is_rehearsal) {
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
  const auto busy =
      std::ranges::find_if(workers_, [](const auto& worker) { return worker->report().has_run; });
  if (busy != workers_.end()) roster_.next_leg((*busy)->data());

  const Controls& controls = shared.kernel().controls;
  if (!report.has_waiting) shared.at(controls.end) = latest_time_;
  shared.at(ensemble_.last_end) = report.has_waiting ? HUGE_VAL : latest_time_;
  shared.at(ensemble_.row) = shared.at(ensemble_.overview.signals.full) = 0;
  shared.at(ensemble_.row_limit) = static_cast<double>(report.rows);
  if (shared.status() == Status::Waiting) shared.at(controls.status) = static_cast<double>(Status::Running);
  while (shared.status() == Status::Running && !overview_.advance(observer)) leg_.is_paused = true;
  leg_start_ = latest_time_;
  return report.has_waiting;
}

void EnsembleRun::begin(const Schedule& schedule, Observer& observer) {
  schedule_ = schedule;
  leg_.rule = schedule.rule;
  leg_.is_paused = false;
  const auto most_rows = static_cast<double>(tally_.most_rows());
  const bool has_legs = !ensemble_.probes.empty() &&
                        (schedule.last_sample + 1 >= most_rows || !ensemble_.members.clocks.empty());
  const double rows = has_legs ? most_rows : std::min(most_rows, schedule.last_sample + 2);
  roster_.start_run(schedule, has_legs);
  roster_.prototype().fill(ensemble_.row_limit, rows);
  tally_.start_run(static_cast<std::size_t>(rows));

  Schedule coarse = schedule;
  if (schedule.plan.is_adaptive()) coarse.step = schedule.span / schedule.last_sample;
  overview_.begin(coarse, observer);
  rehearsals_left_ = ensemble_.rehearsals;
  leg_start_ = latest_time_ = schedule.start;
  leg_length_ = has_legs ? std::min(schedule.span, rows * schedule.interval) : schedule.span;
  covered_ = seconds_ = busy_passes_ = all_passes_ = 0;
  start_leg();
}

void EnsembleRun::finish(Observer& observer) {
  overview_.data().at(ensemble_.overview.signals.time) = latest_time_;
  overview_.end(observer);
  context_.totals.busy_lanes = busy_passes_ / all_passes_;
  context_.totals.compile_seconds += std::exchange(overview_totals_, {}).compile_seconds;
  if (const model::Equation* culprit = has_warned_ ? nullptr : roster_.find_infinity()) {
    observer.warn(culprit->where, fmt::format("'{}' is not finite at the end of the run",
                                              kernel_.model.variables[culprit->variable()].name));
    has_warned_ = true;
  }
}

Ending EnsembleRun::run(const Schedule& schedule, Observer& observer) {
  if (!std::exchange(is_under_way_, false) || !schedule.resumed) begin(schedule, observer);
  const auto pause = [&] {
    is_under_way_ = true;
    return Ending::Paused;
  };
  while (true) {
    if (!work(observer)) return pause();
    if (!finish_leg(observer)) break;
    start_leg();
    if (leg_.is_paused || !observer.proceed(leg_start_, (leg_start_ - schedule_.start) / schedule_.span))
      return pause();
  }
  finish(observer);
  return latest_time_ < schedule_.end() ? Ending::Terminated : Ending::Complete;
}

}  // namespace orrery::run
