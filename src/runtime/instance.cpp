#include "runtime/instance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/breakdown.hpp"
#include "runtime/failure.hpp"
#include "runtime/handover.hpp"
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
    list.unlisted = output.unlisted;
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
      dials_(find_dials()),
      binding_(arena_, context),
      starter_(arena_, context),
      code_(kernel_.module, context.settings, context.totals),
      pacer_(kernel_.work_per_step),
      team_(Team::gather(arena_, code_, context)),
      lists_(describe_outputs(kernel_.model, context)) {}

Instance::Dials Instance::find_dials() const {
  const model::Signals& s = kernel_.model.signals;
  const integrators::Controls& c = kernel_.controls;
  return {arena_.at(s.time),   arena_.at(c.status),     arena_.at(c.budget),
          arena_.at(c.passes), arena_.at(c.row_count),  arena_.at(s.stop),
          arena_.at(c.steps),  arena_.at(c.rejections), arena_.at(c.events)};
}

void Instance::begin(const Schedule& schedule, Observer& observer) {
  if (std::exchange(rule_, schedule.rule) != schedule.rule) implicit_ = nullptr;
  start_ = schedule.start;
  span_ = schedule.span;
  skips_row_ = schedule.seamless;
  binding_.start(schedule.continued);
  starter_.start(schedule);
  may_keep_history_ = context_.solver != nullptr && context_.solver->recall(arena_, schedule) && implicit_;
  if (may_keep_history_) arena_.at(kernel_.controls.restarted) = 0;
  if (schedule.plan.takes_over) {
    skips_row_ = false;
    peaks_.start(span_, observer);
    return catch_up(arena_, schedule);
  }
  if (!kernel_.model.recoveries.empty()) recover(observer);
  observer.begin(
      {start_, start_ + span_, schedule.seamless, kernel_.controls.row_width, lists_, schedule.adjoins});
  peaks_.start(span_, observer);
}

void Instance::adopt_slack(const integrators::Arena& other, const Schedule& schedule) {
  arena_.at(kernel_.controls.slack) = other.at(other.kernel().controls.slack);
  starter_.read_settings(schedule);
}

[[gnu::noinline]] void Instance::recover(Observer& observer) {
  for (const model::Recovery& recovery : kernel_.model.recoveries) {
    const std::size_t capacity = kernel_.model.variables[recovery.table].size / recovery.columns;
    const std::vector<double> values = observer.recover(recovery.columns, capacity, recovery.where);
    std::ranges::copy(values, &arena_.at(recovery.table));
    arena_.at(recovery.rows) = static_cast<double>(values.size()) / static_cast<double>(recovery.columns);
  }
}

/// Unless a variable was changed meanwhile, the pause leaves no trace in the results.
[[gnu::noinline]] void Instance::resume(const Schedule& rest, Observer& observer) {
  binding_.load();
  if (fingerprint(kernel_.model, context_.store) != paused_at_) {
    starter_.read_settings(rest);
    absorb_changes(arena_);
  }
  observer.begin({rest.start, start_ + span_, true, kernel_.controls.row_width, lists_});
}

void Instance::store() {
  binding_.store();
  const auto take = [](double& counter) { return static_cast<std::int64_t>(std::exchange(counter, 0)); };
  context_.totals.steps += take(dials_.steps);
  context_.totals.rejected_steps += take(dials_.rejections);
  context_.totals.events += take(dials_.events);
  if (kernel_.controls.divisions >= 0)
    context_.totals.extra_steps += take(arena_.at(kernel_.controls.divisions));
}

void Instance::run_budget(const backend::Executable& code, Observer& observer) {
  dials_.passes = 0;
  dials_.budget = pacer_.budget();
  code.run(integrators::Kernel::kAdvance, arena_.buffers());
  if (!has(integrators::Status::Finished)) serve_kernel(code, observer);
}

/// Answers the kernel's requests, and calls it again for the rest of the budget.
[[gnu::noinline]] void Instance::serve_kernel(const backend::Executable& code, Observer& observer) {
  const std::function<bool()> may_go_on = [this, &observer] {
    const double time = arena_.at(kernel_.controls.step_start);
    return observer.proceed(time, (time - start_) / span_);
  };
  while (true) {
    if (has(integrators::Status::NeedsRoom)) {
      context_.histories->make_room(arena_, 0);
    } else if (has(integrators::Status::NeedsImplicitStep)) {
      if (!implicit_)
        implicit_ = implicit::make_implicit_rule(rule_, arena_, context_.settings, context_.totals);
      if (std::exchange(may_keep_history_, false) && !context_.solver->is_unchanged(arena_))
        arena_.at(kernel_.controls.restarted) = 1;
      dials_.passes += implicit_->step(may_go_on) ? kPassesPerImplicitStep : pacer_.budget();
      context_.totals.has_stiffened = true;
    } else {
      return;
    }
    if (!has(integrators::Status::Running)) return;
    dials_.budget = std::max(1.0, pacer_.budget() - dials_.passes);
    code.run(integrators::Kernel::kAdvance, arena_.buffers());
  }
}

[[gnu::noinline]] void Instance::run_timed(Observer& observer) {
  if (!stopwatch_) stopwatch_.emplace();
  const backend::Executable& code = code_.current();
  const double time = dials_.time;
  const engines::Stopwatch stopwatch;
  run_budget(code, observer);
  const double seconds = stopwatch.seconds();
  const bool is_brief = arena_.status() == integrators::Status::Finished && seconds < kBriefSeconds;
  untimed_calls_ = is_brief && code_.is_final() ? kUntimedCalls : 0;
  const double now = dials_.time;
  pacer_.note(dials_.passes, seconds);
  // An adaptive rule may yet speed up, and `term` may end the run, so the forecast is capped.
  const bool is_predictable =
      !kernel_.plan.is_adaptive() && !kernel_.storage[kernel_.model.signals.stop].written;
  const double calls_left =
      arena_.status() == integrators::Status::Finished ? 0 : (start_ + span_ - now) / (now - time + 1e-300);
  code_.note(seconds, seconds * std::min(calls_left, is_predictable && now > time ? 1e9 : 4));
}

[[gnu::noinline]] void Instance::deliver_rows(Observer& observer) {
  const integrators::Controls& controls = kernel_.controls;
  const auto count = static_cast<std::size_t>(std::exchange(dials_.row_count, 0));
  const std::span<const double> rows(&arena_.at(controls.rows), count * controls.row_width);
  // The first instant of a continued run was the last of the one before.
  observer.rows(rows.subspan(std::exchange(skips_row_, false) ? controls.row_width : 0));
}

bool Instance::advance(Observer& observer) {
  pacer_.confine(observer.stretch(), 1, 0);
  while (true) {
    const double before = dials_.time;
    untimed_calls_-- > 0 ? run_budget(code_.current(), observer) : run_timed(observer);
    peaks_.deliver(observer, skips_row_);
    if (dials_.row_count > 0) deliver_rows(observer);
    if (has(integrators::Status::Finished)) return true;
    const bool may_go_on = go_on(observer, before);
    if (!may_go_on || !has(integrators::Status::Running)) return may_go_on;
  }
}

/// Between two calls of the kernel. Throws if it has failed, and is false if the observer pauses it.
[[gnu::noinline]] bool Instance::go_on(Observer& observer, double before) {
  untimed_calls_ = 0;
  if (const auto failure = failure_of(arena_)) {
    if (kernel_.plan.may_hand_over &&
        arena_.at(kernel_.model.signals.fault) == kernel_.controls.stiffness_fault)
      throw NeedsHandover(*failure);
    throw Breakdown(*failure);
  }
  if (!has(integrators::Status::Running)) return true;
  pacer_.confine(observer.stretch(), dials_.passes, dials_.time - before);
  // Whoever watches a paced run may look at its variables.
  if (std::isfinite(observer.stretch())) store();
  return observer.proceed(dials_.time, (dials_.time - start_) / span_);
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
  if (!model.shows.empty()) show_arrays(observer);
}

[[gnu::noinline]] void Instance::show_arrays(Observer& observer) const {
  const model::Model& model = kernel_.model;
  for (const model::Show& show : model.shows) {
    if (arena_.at(show.reached) == 0) continue;
    const double columns = model::Evaluator(model, context_.store)(show.columns, "the width", model.where);
    observer.show(context_.store[show.slot], static_cast<std::size_t>(std::fmin(std::fmax(columns, 0), 1e9)));
  }
}

/// A short run is over in the time of a few calls, so all but its rare parts are inlined here.
[[gnu::flatten]] Ending Instance::run(const Schedule& schedule, Observer& observer) {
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
  seconds_ = std::min(seconds_, kBriefSeconds);  // It may have waited for the compiler
  if (is_finished) return dials_.stop > 0 ? Ending::Terminated : Ending::Complete;
  paused_at_ = fingerprint(kernel_.model, context_.store);
  return Ending::Paused;
}

}  // namespace orrery::runtime
