#include "run/segment.hpp"

#include <algorithm>
#include <utility>

#include "model/lags.hpp"
#include "model/limited_states.hpp"
#include "model/passes.hpp"
#include "model/switches.hpp"
#include "run/ensemble_run.hpp"
#include "run/replication.hpp"
#include "run/single_run.hpp"
#include "run/taylor.hpp"

namespace orrery::run {

PreparedSegment::PreparedSegment(model::Workspace& workspace, const Settings& settings, Totals& totals)
    : context_{workspace, settings, totals, hidden_, &histories_} {}

void PreparedSegment::update(const model::TranslationOptions& options,
                             const std::function<model::Model(const model::TranslationOptions&)>& translate) {
  model::Workspace& workspace = context_.workspace;
  // A script that starts again declares the same names, which then need only be replicated again.
  if (generation_ != workspace.generation && options.replicated && options == options_ &&
      first_outline_ == workspace.outline()) {
    replicate_symbols(model_, workspace, *context_.settings.ranks);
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
  const Stopwatch stopwatch;
  model::TranslationOptions adjusted = options;
  adjusted.loose_subscripts = has_loose_subscripts_;
  std::string first_outline = workspace.outline();
  do {
    model_ = translate(adjusted);
    // A loose subscript may name any element, so the recursion may only be apparent.
    if (adjusted.loose_subscripts && model::Passes(model_).has_recursion) model_ = translate(options);
    if (!options.replicated) break;
    model::mark_replicated(model_);
    forget_unread_variables(model_, workspace);
  } while (replicate_symbols(model_, workspace, *context_.settings.ranks));
  first_outline_ = std::move(first_outline);
  outline_ = workspace.outline();
  traits_ = Traits(model_);
  runners_.clear();
  options_ = options;
  generation_ = workspace.generation;
  context_.totals.build_seconds += stopwatch.seconds();
}

void PreparedSegment::warn_of_settings(Observer& observer) {
  if (std::exchange(has_checked_settings_, true)) return;
  std::vector<char> is_assigned(model_.variables.size());
  for (const model::Equation& equation : model_.equations) is_assigned[equation.variable()] = 1;
  for (const model::Setting& setting : model_.settings) {
    if (!model::reads_any(setting.value, is_assigned)) continue;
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

Runner& PreparedSegment::runner(const Plan& plan) {
  for (const auto& [known, runner] : runners_) {
    if (known == plan) return *runner;
  }
  const Stopwatch stopwatch;
  model::Model model = model_;
  Plan adjusted = plan;
  if (plan.named) {
    model::assign_states_first(model);
    model::watch_all_switches(model);
    adjusted.implicit = plan.implicit || std::ranges::count(model.equations, model.signals.sliding,
                                                            &model::Equation::variable) > 0;
  } else {
    model::watch_conditions(model);
  }
  if (plan.is_adaptive()) model::watch_limits(model);
  model::expand_lags(model, plan.named);
  const Tableau* stages = tableau_of(model::Rule::Rk8);
  if (plan.tableau != nullptr && plan.tableau->is_series() && !suits_series(model, *plan.tableau, *stages))
    adjusted.tableau = stages;
  std::optional<model::Ensemble> ensemble;
  if (model.is_replicated) {
    model::mark_replicated(model);
    ensemble = model::split_replicas(model, context_.workspace.replicas);
  } else if (plan.may_tile) {
    ensemble = model::split_elements(model, plan.samples_each_step && model.states.empty());
  }
  if (ensemble) {
    runners_.emplace_back(plan, std::make_unique<EnsembleRun>(std::move(*ensemble), adjusted, context_));
  } else {
    runners_.emplace_back(plan, std::make_unique<SingleRun>(std::move(model), adjusted, context_));
  }
  context_.totals.build_seconds += stopwatch.seconds();
  return *runners_.back().second;
}

}  // namespace orrery::run
