#include "simulator/segment.hpp"

#include <algorithm>
#include <utility>

#include "ensemble/ensemble_run.hpp"
#include "ensemble/replication.hpp"
#include "integrators/taylor.hpp"
#include "passes/delay_history.hpp"
#include "passes/limited_states.hpp"
#include "passes/slices.hpp"
#include "passes/switches.hpp"
#include "runtime/instance.hpp"

namespace orrery::simulator {

PreparedSegment::PreparedSegment(model::Workspace& workspace, const engines::Settings& settings,
                                 engines::Totals& totals)
    : context_{workspace, settings, totals, hidden_, &histories_} {}

void PreparedSegment::update(
    const frontend::TranslationOptions& options,
    const std::function<model::Model(const frontend::TranslationOptions&)>& translate) {
  model::Workspace& workspace = context_.workspace;
  // A script that starts again declares the same names, which then need only be replicated again.
  if (generation_ != workspace.generation && options.replicated && options == options_ &&
      first_outline_ == workspace.outline()) {
    ensemble::replicate_symbols(model_, workspace, *context_.settings.ranks);
  }
  if (generation_ != workspace.generation && outline_ == workspace.outline())
    generation_ = workspace.generation;
  if (generation_ == workspace.generation && options == options_) {
    const auto still_holds = [&](const model::Setting& setting) {
      return setting.variable >= 0 || model_.evaluate(setting) == setting.assumed;
    };
    if (std::ranges::all_of(model_.settings, still_holds)) return;
    // What has changed once will change again.
    has_loose_subscripts_ = true;
  }
  const engines::Stopwatch stopwatch;
  frontend::TranslationOptions adjusted = options;
  adjusted.loose_subscripts = has_loose_subscripts_;
  std::string first_outline = workspace.outline();
  do {
    model_ = translate(adjusted);
    // A loose subscript may name any element, so the recursion may only be apparent.
    if (adjusted.loose_subscripts && passes::Slices(model_).has_recursion) model_ = translate(options);
    if (!options.replicated) break;
    passes::mark_replicated(model_);
    ensemble::forget_unread_variables(model_, workspace);
  } while (ensemble::replicate_symbols(model_, workspace, *context_.settings.ranks));
  first_outline_ = std::move(first_outline);
  outline_ = workspace.outline();
  traits_ = runtime::Traits(model_);
  runners_.clear();
  options_ = options;
  generation_ = workspace.generation;
  context_.totals.build_seconds += stopwatch.seconds();
}

void PreparedSegment::warn_of_settings(runtime::Observer& observer) {
  if (std::exchange(has_checked_settings_, true)) return;
  std::vector<char> is_assigned(model_.variables.size());
  for (const model::Equation& equation : model_.equations) is_assigned[equation.variable()] = 1;
  for (const model::Setting& setting : model_.settings) {
    if (!passes::reads_any(setting.value, is_assigned)) continue;
    return observer.warn(setting.where,
                         "this is read only at the start of a run, although the segment changes it; "
                         "to go through an array, use `get` or `store`");
  }
}

void PreparedSegment::restart() {
  // The runners hold the symbols' addresses.
  for (auto& [name, symbol] : hidden_) symbol = {};
}

void PreparedSegment::forget_replicas() {
  for (auto& [name, symbol] : hidden_) {
    if (symbol.replicated) symbol = {};
  }
}

runtime::Runner& PreparedSegment::runner(const integrators::Plan& plan) {
  for (const auto& [known, runner] : runners_) {
    if (known == plan) return *runner;
  }
  const engines::Stopwatch stopwatch;
  model::Model model = model_;
  integrators::Plan adjusted = plan;
  if (plan.named) {
    passes::assign_states_first(model);
    passes::hold_all_switches(model);
    adjusted.implicit = plan.implicit || std::ranges::count(model.equations, model.signals.sliding,
                                                            &model::Equation::variable) > 0;
  } else {
    passes::hold_conditions(model);
  }
  if (plan.is_adaptive()) passes::monitor_limits(model);
  passes::expand_delays(model, plan.named);
  const integrators::Tableau* stages = integrators::tableau_of(model::Rule::Rk8);
  if (plan.tableau != nullptr && plan.tableau->is_series() &&
      !integrators::suits_series(model, *plan.tableau, *stages))
    adjusted.tableau = stages;
  std::optional<passes::Ensemble> ensemble;
  if (model.is_replicated) {
    passes::mark_replicated(model);
    ensemble = passes::split_replicas(model, context_.workspace.replicas);
  } else if (plan.may_tile) {
    ensemble = passes::split_elements(model, plan.samples_each_step && model.states.empty());
  }
  if (ensemble) {
    runners_.emplace_back(plan,
                          std::make_unique<ensemble::EnsembleRun>(std::move(*ensemble), adjusted, context_));
  } else {
    runners_.emplace_back(plan, std::make_unique<runtime::Instance>(std::move(model), adjusted, context_));
  }
  context_.totals.build_seconds += stopwatch.seconds();
  return *runners_.back().second;
}

}  // namespace orrery::simulator
