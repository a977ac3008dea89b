#include "simulator/segment.hpp"

#include "analysis/recursions.hpp"
#include "frontend/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ensemble/ensemble_run.hpp"
#include "ensemble/replication.hpp"
#include "passes/marks.hpp"
#include "passes/pipeline.hpp"
#include "passes/slices.hpp"
#include "passes/time_base.hpp"
#include "runtime/backward_run.hpp"
#include "runtime/instance.hpp"

namespace orrery::simulator {
namespace {

void show(std::string_view stage, const model::Model& model, const runtime::Context& context) {
  if (context.settings.show_ir) context.settings.show_ir(stage, to_string(model));
}

/// An ensemble if the model has independent members, and otherwise one instance.
std::unique_ptr<runtime::Runner> runner_for(model::Model model, integrators::Plan plan,
                                            const runtime::Context& context, bool uses_device) {
  std::optional<passes::Ensemble> members;
  if (model.is_replicated) {
    passes::mark_replicated(model);
    members = passes::split_replicas(model, context.store.replicas, context.settings.may_draw);
  } else if (plan.may_tile) {
    members = passes::split_elements(model, plan.samples_each_step && model.states.empty());
  }
  if (members) {
    show("members", members->members, context);
    show("overview", members->overview, context);
    plan.may_hand_over = false;
    return std::make_unique<ensemble::EnsembleRun>(std::move(*members), plan, context, uses_device);
  }
  plan.detects_peaks = context.settings.may_draw;
  return std::make_unique<runtime::Instance>(std::move(model), plan, context,
                                             runtime::Instance::Scalars::InPlace);
}

std::unique_ptr<runtime::Runner> make_runner(model::Model model, integrators::Plan plan,
                                             const runtime::Context& context, bool uses_device) {
  if (plan.is_backward) passes::reverse_time(model);
  if (plan.clocks_steps) passes::clock_steps(model, plan.takes_over);
  if (plan.clocks_steps || plan.takes_over) passes::keep_nominal_step(model);
  model = passes::prepare(std::move(model),
                          {.locates_switches = plan.named, .controls_error = plan.is_adaptive()});
  plan = integrators::fitted(plan, model);
  show("passes", model, context);

  std::unique_ptr<runtime::Runner> runner = runner_for(std::move(model), plan, context, uses_device);
  if (plan.is_backward) runner = runtime::make_backward_run(std::move(runner), context.store);
  runner->fitted = plan;
  return runner;
}

}  // namespace

PreparedSegment::PreparedSegment(Translate translate, frontend::Workspace& workspace,
                                 const engines::Settings& settings, engines::Totals& totals)
    : translate_(std::move(translate)),
      workspace_(workspace),
      context_{workspace, settings,    totals, hidden_, &histories_, &translation_.outputs,
               &solver_,  &timetables_},
      settings_(translation_.model, workspace) {}

void PreparedSegment::revalidate(const frontend::TranslationOptions& options) {
  if (options == options_ && has_same_declarations()) {
    if (settings_.is_current() || has_same_settings()) return;
    // What has changed once will change again.
    has_loose_subscripts_ = true;
  }
  rebuild(options);
}

bool PreparedSegment::has_same_declarations() {
  if (generation_ == workspace_.generation) return true;
  if (declarations_ == nullptr) return false;
  // A script that starts again declares the same names, which then need only be replicated again.
  if (unreplicated_ != nullptr && unreplicated_->match(workspace_))
    ensemble::replicate_symbols(model(), workspace_, *context_.settings.ranks);
  if (!declarations_->match(workspace_)) return false;
  generation_ = workspace_.generation;
  return true;
}

/// Whether the subscripts and counts on which the model was built still have those values.
bool PreparedSegment::has_same_settings() {
  model::Evaluator evaluate(model(), workspace_);
  const bool same = std::ranges::all_of(model().settings, [&](const model::Setting& setting) {
    return setting.variable >= 0 || evaluate(setting) == setting.assumed;
  });
  if (same) settings_.adopt(std::move(evaluate));
  return same;
}

std::set<int> PreparedSegment::choose_rows_of(const model::Model& model) {
  const ensemble::Share share(workspace_.replicas, *context_.settings.ranks);
  for (const model::Symbol* input : runtime::Timetables::inputs_of(model, workspace_)) {
    if (input->replicated) share.complete(*input->storage, model.where);
  }
  return timetables_.choose(model, workspace_);
}

bool PreparedSegment::choose_rows() {
  // Other ranks may have changed their replicas, and all must choose together.
  const bool is_spread = model().is_replicated && context_.settings.ranks->size() > 1;
  if ((!is_spread && timetables_.is_current()) || choose_rows_of(model()).empty()) return true;
  generation_.reset();
  declarations_ = nullptr;
  return false;
}

frontend::Translation PreparedSegment::translate_settled(const frontend::TranslationOptions& options,
                                                         std::set<int>& contested) {
  frontend::TranslationOptions loosened = options;
  loosened.loose_subscripts = has_loose_subscripts_;
  while (true) {
    frontend::Translation next = translate_(loosened);
    // A loose subscript may name any element, so the recursion may only be apparent.
    if (loosened.loose_subscripts && passes::Slices(next.model).has_recursion) next = translate_(options);
    timetables_.forget();
    if (!options.replicated) return next;
    passes::presume_owners(next.model, workspace_.replicas, contested);
    passes::mark_replicated(next.model);
    ensemble::forget_unread_variables(next.model, workspace_, next.last_line);
    if (ensemble::replicate_symbols(next.model, workspace_, *context_.settings.ranks)) continue;
    if (std::ranges::none_of(next.model.variables, &model::Variable::has_owners)) return next;
    std::set<int> found = choose_rows_of(next.model);
    if (found.empty()) return next;
    contested.merge(found);
  }
}

void PreparedSegment::rebuild(const frontend::TranslationOptions& options) {
  const engines::Stopwatch stopwatch;
  auto unreplicated = options.replicated ? std::make_unique<frontend::Declarations>(workspace_) : nullptr;
  std::set<int> contested;
  frontend::Translation next = translate_settled(options, contested);
  // A script that starts again may have other data, under which these arrays stay whole.
  if (!contested.empty()) unreplicated = nullptr;

  runners_.clear();
  solver_.drop_history();
  generation_.reset();
  declarations_ = nullptr;
  translation_ = std::move(next);
  show("frontend", model(), context_);
  has_same_settings();
  scheduler_ = std::make_unique<runtime::Scheduler>(model(), workspace_);
  watch_ = std::make_unique<analysis::InstabilityWatch>(model(), context_);
  checkpoint_ = std::make_shared<ensemble::Checkpoint>(model(), context_);
  unreplicated_ = std::move(unreplicated);
  declarations_ = std::make_unique<frontend::Declarations>(workspace_, &model());
  options_ = options;
  generation_ = workspace_.generation;
  context_.totals.build_seconds += stopwatch.seconds();
}

runtime::Runner& PreparedSegment::add_runner(const integrators::Plan& plan) {
  const engines::Stopwatch stopwatch;
  // What the script does once for each replica takes less time than sending it would.
  const bool uses_device = !context_.settings.device.empty() && model().is_replicated && !options_.runs_once;
  runtime::Runner& added =
      *runners_.emplace_back(plan, make_runner(model(), plan, context_, uses_device)).second;
  context_.totals.build_seconds += stopwatch.seconds();
  return added;
}

void PreparedSegment::warn_of_settings(runtime::Observer& observer) {
  if (std::exchange(has_checked_settings_, true)) return;
  passes::Marks changed = passes::Marks::of_states(model(), false);
  for (const model::Equation& equation : model().equations) {
    if (model().variables[equation.variable()].is_named()) changed.add(equation.variable());
  }
  const auto warn = [&](syntax::Location where, const std::string& advice) {
    observer.warn(where,
                  "this is read only at the start of a run, although the segment changes it; " + advice);
  };
  for (const model::Clock& clock : model().clocks) {
    const auto& list = clock.timetable;
    if (list && (changed.is_read_by(list->time) || changed.is_read_by(list->is_chosen)))
      warn(clock.where, "to skip rows as the run goes, put an `if` in the body");
  }
  changed.add(model().signals.time);
  for (const model::Equation& equation : model().equations) changed.add(equation.variable());
  for (const model::Setting& setting : model().settings) {
    if (changed.is_read_by(setting.value))
      return warn(setting.where, "to go through an array, use `get`, `store` or an `every` section");
  }
}

void PreparedSegment::warn_of_recursions(runtime::Observer& observer) {
  if (model().states.empty() || std::exchange(has_checked_recursions_, true)) return;
  for (const auto& [where, message] : analysis::recursion_warnings(model())) observer.warn(where, message);
}

void PreparedSegment::warn_of_idle_device(runtime::Observer& observer) {
  if (context_.settings.device.empty() || model().is_replicated ||
      std::exchange(has_warned_of_idle_device_, true))
    return;
  observer.warn(model().where,
                "this run is on the processor, because a device runs only what REPLICATE has copied");
}

void PreparedSegment::check_tables() const {
  for (const auto& [slot, count, where] : translation_.tables)
    frontend::require_rising(workspace_[slot], where, count);
}

void PreparedSegment::warn_of_division(const runtime::Schedule& schedule, runtime::Observer& observer) {
  const bool was_asked_for = schedule.plan.check == integrators::Plan::Check::Always;
  if (was_asked_for || !workspace_[model::kStep].defined() || std::exchange(has_warned_of_division_, true))
    return;
  observer.warn(model().where, fmt::format("DT = {:g} is too long for this model, so its steps were divided; "
                                           "leave DT out, or keep it whole with irule 1",
                                           schedule.step));
}

void PreparedSegment::restart() {
  for (const auto& [name, slot] : hidden_) workspace_[slot].undefine();
}

void PreparedSegment::forget_replicas() {
  for (const auto& [name, slot] : hidden_) {
    if (workspace_[slot].replicated) workspace_[slot].undefine();
  }
}

}  // namespace orrery::simulator
