#include "runtime/instance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/breakdown.hpp"
#include "runtime/failure.hpp"
#include "runtime/resumption.hpp"

namespace orrery::runtime {
namespace {

constexpr double kPassesPerImplicitStep = 4;
constexpr double kBriefSeconds = 1e-5;
constexpr int kUntimedCalls = 255;

std::vector<OutputList> describe_outputs(const model::Model& model, const Context& context) {
  std::vector<OutputList> lists;
  std::size_t position = 1;
  for (const model::Output& output : model.outputs) {
    OutputList& list = lists.emplace_back();
    if (output.statement >= 0) list.statement = &(*context.statements)[output.statement];
    for (const model::Output::Label& label : output.labels) {
      list.columns.push_back({label.text, label.role, label.item, position++});
    }
  }
  return lists;
}

integrators::SlotOf flat_slots(const Context& context) {
  return [&context](const model::Variable& variable) {
    const model::Symbol* home = context.home_of(variable);
    return home != nullptr && home->slot < model::Store::kFlatSlots ? home->slot : model::kNoSlot;
  };
}

}  // namespace

Instance::Instance(model::Model model, const integrators::Plan& plan, const Context& context, Scalars scalars)
    : context_(context),
      kernel_(std::move(model), plan, scalars == Scalars::InPlace ? flat_slots(context) : nullptr),
      arena_(kernel_, context.store.scalars()),
      binding_(arena_, context),
      starter_(arena_, context.store),
      code_(kernel_.module, context.settings, context.totals),
      pacer_(kernel_.work_per_step),
      lists_(describe_outputs(kernel_.model, context)) {}

void Instance::begin(const Schedule& schedule, Observer& observer) {
  if (std::exchange(rule_, schedule.rule) != schedule.rule) implicit_ = nullptr;
  start_ = schedule.start;
  span_ = schedule.span;
  skips_row_ = schedule.seamless;
  binding_.start(schedule.continued);
  starter_.start(schedule);
  may_keep_history_ = context_.solver != nullptr && context_.solver->recall(arena_, schedule) && implicit_;
  if (may_keep_history_) arena_.at(kernel_.controls.restarted) = 0;
  if (!kernel_.model.recoveries.empty()) recover(observer);
  observer.begin({start_, start_ + span_, schedule.seamless, kernel_.controls.row_width, lists_});
}

void Instance::recover(Observer& observer) {
  for (const model::Recovery& recovery : kernel_.model.recoveries) {
    const std::size_t capacity = kernel_.model.variables[recovery.table].size / recovery.columns;
    const std::vector<double> values = observer.recover(recovery.columns, capacity, recovery.where);
    std::ranges::copy(values, &arena_.at(recovery.table));
    arena_.at(recovery.rows) = static_cast<double>(values.size()) / static_cast<double>(recovery.columns);
  }
}

/// Unless a variable was changed meanwhile, the pause leaves no trace in the results.
void Instance::resume(const Schedule& rest, Observer& observer) {
  binding_.load();
  if (fingerprint(kernel_.model, context_.store) != paused_at_) {
    starter_.read_settings(rest);
    absorb_changes(arena_);
  }
  observer.begin({rest.start, start_ + span_, true, kernel_.controls.row_width, lists_});
}

void Instance::store() {
  binding_.store();
  const auto take = [&](int counter) {
    return static_cast<std::int64_t>(std::exchange(arena_.at(counter), 0));
  };
  context_.totals.steps += take(kernel_.controls.steps);
  context_.totals.rejected_steps += take(kernel_.controls.rejections);
  context_.totals.events += take(kernel_.controls.events);
}

void Instance::run_budget(const backend::Executable& code) {
  const integrators::Controls& controls = kernel_.controls;
  double& passes = arena_.at(controls.passes);
  passes = 0;
  do {
    arena_.at(controls.budget) = std::max(1.0, pacer_.budget() - passes);
    code.run(integrators::Kernel::kAdvance, arena_.buffers());
    if (arena_.status() == integrators::Status::NeedsRoom) {
      context_.histories->make_room(arena_, 0);
      continue;
    }
    if (arena_.status() != integrators::Status::NeedsImplicitStep) break;
    if (!implicit_)
      implicit_ = implicit::make_implicit_rule(rule_, arena_, context_.settings, context_.totals);
    if (std::exchange(may_keep_history_, false) && !context_.solver->is_unchanged(arena_))
      arena_.at(controls.restarted) = 1;
    implicit_->step();
    passes += kPassesPerImplicitStep;
  } while (arena_.status() == integrators::Status::Running);
}

void Instance::run_timed() {
  if (!stopwatch_) stopwatch_.emplace();
  const backend::Executable& code = code_.current();
  const double time = arena_.at(kernel_.model.signals.time);
  const engines::Stopwatch stopwatch;
  run_budget(code);
  const double seconds = stopwatch.seconds();
  const bool is_brief = arena_.status() == integrators::Status::Finished && seconds < kBriefSeconds;
  untimed_calls_ = is_brief && code_.is_final() ? kUntimedCalls : 0;
  const double now = arena_.at(kernel_.model.signals.time);
  pacer_.note(arena_.at(kernel_.controls.passes), seconds);
  // An adaptive rule may yet speed up, and `term` may end the run, so the forecast is capped.
  const bool is_predictable =
      !kernel_.plan.is_adaptive() && !kernel_.storage[kernel_.model.signals.stop].written;
  const double calls_left =
      arena_.status() == integrators::Status::Finished ? 0 : (start_ + span_ - now) / (now - time + 1e-300);
  code_.note(seconds, seconds * std::min(calls_left, is_predictable && now > time ? 1e9 : 4));
}

void Instance::deliver_rows(Observer& observer) {
  const integrators::Controls& controls = kernel_.controls;
  const auto count = static_cast<std::size_t>(std::exchange(arena_.at(controls.row_count), 0));
  if (count == 0) return;
  const std::span<const double> rows(&arena_.at(controls.rows), count * controls.row_width);
  // The first instant of a continued run was the last of the one before.
  observer.rows(rows.subspan(std::exchange(skips_row_, false) ? controls.row_width : 0));
}

bool Instance::advance(Observer& observer) {
  const double& time = arena_.at(kernel_.model.signals.time);
  pacer_.confine(observer.stretch(), 1, 0);
  while (true) {
    const double before = time;
    untimed_calls_-- > 0 ? run_budget(code_.current()) : run_timed();
    deliver_rows(observer);
    if (arena_.status() == integrators::Status::Finished) return true;
    untimed_calls_ = 0;
    if (const auto failure = failure_of(arena_)) throw Breakdown(*failure);
    if (arena_.status() != integrators::Status::Running) return true;
    pacer_.confine(observer.stretch(), arena_.at(kernel_.controls.passes), time - before);
    // Whoever watches a paced run may look at its variables.
    if (std::isfinite(observer.stretch())) store();
    if (!observer.proceed(time, (time - start_) / span_)) return false;
  }
}

void Instance::end(Observer& observer) {
  const model::Model& model = kernel_.model;
  store();
  if (kernel_.plan.implicit && context_.solver != nullptr)
    context_.solver->keep(arena_, rule_, implicit_ && implicit_->has_history());
  if (const model::Equation* culprit = has_warned_ ? nullptr : binding_.find_infinity()) {
    has_warned_ = true;
    warn_of_infinity(model, *culprit, observer);
  }
  for (const model::Show& show : model.shows) {
    if (arena_.at(show.reached) == 0) continue;
    const double columns = model::Evaluator(model, context_.store)(show.columns, "the width", model.where);
    observer.show(context_.store[show.slot], static_cast<std::size_t>(std::fmin(std::fmax(columns, 0), 1e9)));
  }
}

Ending Instance::run(const Schedule& schedule, Observer& observer) {
  stopwatch_.reset();
  if (untimed_calls_ <= 0) stopwatch_.emplace();
  (schedule.resumed && paused_at_) ? resume(schedule, observer) : begin(schedule, observer);
  paused_at_.reset();
  bool is_finished = false;
  try {
    is_finished = advance(observer);
  } catch (...) {
    store();
    throw;
  }
  is_finished ? end(observer) : store();
  if (stopwatch_) seconds_ = stopwatch_->seconds();
  context_.totals.run_seconds += seconds_;
  if (is_finished) return arena_.at(kernel_.model.signals.stop) > 0 ? Ending::Terminated : Ending::Complete;
  paused_at_ = fingerprint(kernel_.model, context_.store);
  return Ending::Paused;
}

}  // namespace orrery::runtime
