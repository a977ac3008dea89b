#include "runtime/instance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/breakdown.hpp"
#include "runtime/failure.hpp"
#include "runtime/resumption.hpp"
#include "runtime/statistics.hpp"

namespace orrery::runtime {
namespace {

using Lifetime = model::Variable::Lifetime;

constexpr double kPassesPerImplicitStep = 4;
constexpr double kBriefSeconds = 1e-5;

std::vector<OutputList> describe_outputs(const model::Model& model) {
  std::vector<OutputList> lists;
  std::size_t position = 1;
  for (const model::Output& output : model.outputs) {
    OutputList& list = lists.emplace_back(OutputList{output.statement, {}});
    for (const model::Output::Label& label : output.labels) {
      list.columns.push_back({label.text, label.role, label.item, position++});
    }
  }
  return lists;
}

/// The sum is the quicker test, and a statement of the script may do no more work than this.
bool are_finite(std::span<const double> values) {
  return (values.size() > 1 && std::isfinite(sum(values))) ||
         std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

Instance::Instance(model::Model model, const integrators::Plan& plan, const Context& context)
    : context_(context),
      kernel_(std::move(model), plan),
      arena_(kernel_),
      code_(kernel_.module, context.settings, context.totals),
      pacer_(kernel_.work_per_step),
      is_assigned_(kernel_.model.variables.size()),
      lists_(describe_outputs(kernel_.model)) {
  const model::Model& built = kernel_.model;
  for (const model::Variable& variable : built.variables) homes_.push_back(home_of(variable, context.hidden));
  for (const model::Equation& equation : built.equations) is_assigned_[equation.variable()] = 1;
  for (const model::State& state : built.states) is_assigned_[state.variable] = 1;
  std::vector<char> is_packed(homes_.size());
  for (const auto& [variable, access] : built.packed) is_assigned_[variable] = is_packed[variable] = 1;

  for (int i = 0; i < std::ssize(homes_); ++i) {
    const model::Variable& variable = built.variables[i];
    const bool is_zeroed =
        variable.size > 0 && variable.lifetime != Lifetime::Scratch && variable.table.empty();
    if (homes_[i] != nullptr || is_zeroed || is_packed[i] != 0) fetched_.push_back(i);
    if (homes_[i] != nullptr && (kernel_.storage[i].written || is_assigned_[i] != 0)) stored_.push_back(i);
  }
  // Backwards, so that a packed array is cleared before its members are loaded.
  std::ranges::reverse(fetched_);
  for (const model::Equation& equation : built.equations) {
    const model::Variable& variable = built.variables[equation.variable()];
    // A store touches one element of what may be a long array, in each of many short runs.
    if (variable.symbol != nullptr && (!equation.is_scalar() || variable.size <= 1))
      watched_.push_back(&equation);
  }
}

void Instance::fetch(int index, bool is_cleared) {
  const model::Variable& variable = kernel_.model.variables[index];
  model::Symbol* home = homes_[index];
  if (variable.size == 0) {
    arena_.at(index) = is_cleared ? 0 : home->value;
    return;
  }
  if (home != nullptr &&
      (home->storage == nullptr || (!variable.layout && home->storage->size() != variable.size))) {
    home->storage = model::Workspace::allocate(static_cast<double>(variable.size), variable.where);
  }
  if (home != nullptr) arena_.load_array(index, *home->storage);
  if (is_cleared && variable.lifetime != Lifetime::Scratch && variable.table.empty())
    std::fill_n(&arena_.at(index), variable.size, 0.0);
}

void Instance::load(const Schedule& schedule) {
  const model::Model& model = kernel_.model;
  schedule_ = schedule;
  arena_.clear_scalars();
  for (const int i : fetched_) {
    fetch(i, homes_[i] == nullptr ||
                 (model.variables[i].lifetime == Lifetime::Restarted && !schedule.continued));
  }
  arena_.at(model.signals.stream) = std::bit_cast<double>(context_.workspace.random.state);
  start_run(arena_, schedule);
}

/// Unless a variable was changed meanwhile, the pause leaves no trace in the results.
void Instance::resume(const Schedule& rest, Observer& observer) {
  const model::Model& model = kernel_.model;
  arena_.at(model.signals.stream) = std::bit_cast<double>(context_.workspace.random.state);
  for (int i = 0; i < std::ssize(homes_); ++i) {
    if (model.variables[i].symbol != nullptr) fetch(i, false);
  }
  if (fingerprint(model) != paused_at_) {
    read_settings(arena_, rest);
    absorb_changes(arena_);
  }
  observer.begin({rest.start, schedule_.end(), true, kernel_.controls.row_width, lists_});
}

void Instance::store() {
  const model::Model& model = kernel_.model;
  for (const int i : stored_) {
    model::Symbol* home = homes_[i];
    if (model.variables[i].size > 0) {
      arena_.store_array(i, *home->storage);
      continue;
    }
    home->value = arena_.at(i);
    // DT shows an adaptive rule's step without counting as set.
    if (is_assigned_[i] != 0) home->kind = model::Symbol::Kind::Scalar;
  }
  context_.workspace.random.state = std::bit_cast<std::uint64_t>(arena_.at(model.signals.stream));
  engines::Totals& totals = context_.totals;
  totals.steps += static_cast<std::uint64_t>(std::exchange(arena_.at(kernel_.controls.steps), 0));
  totals.rejected_steps +=
      static_cast<std::uint64_t>(std::exchange(arena_.at(kernel_.controls.rejections), 0));
  totals.events += static_cast<std::uint64_t>(std::exchange(arena_.at(kernel_.controls.events), 0));
}

void Instance::begin(const Schedule& schedule, Observer& observer) {
  if (schedule.rule != schedule_.rule) implicit_ = nullptr;
  load(schedule);
  for (const model::Recovery& recovery : kernel_.model.recoveries) {
    const std::size_t capacity = kernel_.model.variables[recovery.table].size / recovery.columns;
    const std::vector<double> values = observer.recover(recovery.columns, capacity, recovery.where);
    std::ranges::copy(values, &arena_.at(recovery.table));
    arena_.at(recovery.rows) = static_cast<double>(values.size()) / static_cast<double>(recovery.columns);
  }
  skips_row_ = schedule.seamless;
  observer.begin({schedule.start, schedule.end(), schedule.seamless, kernel_.controls.row_width, lists_});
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
      implicit_ = implicit::make_implicit_rule(schedule_.rule, arena_, context_.settings, context_.totals);
    implicit_->step();
    passes += kPassesPerImplicitStep;
  } while (arena_.status() == integrators::Status::Running);
}

void Instance::call_kernel() {
  const backend::Executable& code = code_.current();
  // Reading the clock takes as long as a few steps, and would teach nothing here.
  if (is_brief_ && code_.is_final()) {
    run_budget(code);
    is_brief_ = arena_.status() == integrators::Status::Finished;
    return;
  }
  const double time = arena_.at(kernel_.model.signals.time);
  const engines::Stopwatch stopwatch;
  run_budget(code);
  const double seconds = stopwatch.seconds();
  is_brief_ = arena_.status() == integrators::Status::Finished && seconds < kBriefSeconds;
  const double now = arena_.at(kernel_.model.signals.time);
  pacer_.note(arena_.at(kernel_.controls.passes), seconds);
  // An adaptive rule may yet speed up, and `term` may end the run, so the forecast is capped.
  const bool is_predictable =
      !kernel_.plan.is_adaptive() && !kernel_.storage[kernel_.model.signals.stop].written;
  const double calls_left =
      arena_.status() == integrators::Status::Finished ? 0 : (schedule_.end() - now) / (now - time + 1e-300);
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
  const int time = kernel_.model.signals.time;
  pacer_.confine(observer.stretch(), 1, 0);
  while (true) {
    const double before = arena_.at(time);
    call_kernel();
    pacer_.confine(observer.stretch(), arena_.at(kernel_.controls.passes), arena_.at(time) - before);
    deliver_rows(observer);
    if (const auto failure = failure_of(arena_)) throw Breakdown(*failure);
    if (arena_.status() != integrators::Status::Running) return true;
    // Whoever watches a paced run may look at its variables.
    if (std::isfinite(observer.stretch())) store();
    if (!observer.proceed(arena_.at(time), (arena_.at(time) - schedule_.start) / schedule_.span))
      return false;
  }
}

void Instance::warn_of_infinities(Observer& observer) {
  for (const model::Equation* equation : watched_) {
    const model::Variable& variable = kernel_.model.variables[equation->variable()];
    const std::span values(&arena_.at(equation->variable()), std::max<std::size_t>(variable.size, 1));
    if (are_finite(values)) continue;
    const syntax::Location where = equation->where;
    watched_.clear();  // One warning is enough
    return observer.warn(where, fmt::format("'{}' is not finite at the end of the run", variable.name));
  }
}

void Instance::end(Observer& observer) {
  store();
  warn_of_infinities(observer);
  for (const model::Show& show : kernel_.model.shows) {
    if (arena_.at(show.reached) == 0) continue;
    observer.show(
        *show.array,
        static_cast<std::size_t>(std::fmin(
            std::fmax(kernel_.model.evaluate(show.columns, "the width", kernel_.model.where), 0), 1e9)));
  }
}

Ending Instance::run(const Schedule& schedule, Observer& observer) {
  schedule.resumed&& paused_at_ ? resume(schedule, observer) : begin(schedule, observer);
  paused_at_.reset();
  bool is_finished = false;
  try {
    is_finished = advance(observer);
  } catch (...) {
    store();
    throw;
  }
  if (!is_finished) {
    store();
    paused_at_ = fingerprint(kernel_.model);
    return Ending::Paused;
  }
  end(observer);
  return arena_.at(kernel_.model.signals.stop) > 0 ? Ending::Terminated : Ending::Complete;
}

}  // namespace orrery::runtime
