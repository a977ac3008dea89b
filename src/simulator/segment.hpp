#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "analysis/instability_watch.hpp"
#include "ensemble/checkpoint.hpp"
#include "frontend/declarations.hpp"
#include "frontend/translate.hpp"
#include "model/evaluator.hpp"
#include "runtime/runner.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/timetables.hpp"

namespace orrery::simulator {

/// Statements with everything that has been built for them, kept for as long as it stays valid.
class PreparedSegment {
 public:
  using Translate = std::function<frontend::Translation(const frontend::TranslationOptions&)>;

  PreparedSegment(Translate translate, frontend::Workspace& workspace, const engines::Settings& settings,
                  engines::Totals& totals);

  /// Makes `model` match the options and the script's present definitions.
  void update(const frontend::TranslationOptions& options) {
    if (!is_current() || options != options_) revalidate(options);
  }
  /// Whether `update` would do nothing, under the same options.
  [[nodiscard]] bool is_current() const {
    return generation_ == workspace_.generation && settings_.is_current();
  }

  runtime::Runner& runner(const integrators::Plan& plan) {
    for (const auto& [known, runner] : runners_) {
      if (known == plan) return *runner;
    }
    return add_runner(plan);
  }

  /// Chooses the rows of the `at` sections for a run. False if they need an `update` of the model first.
  bool choose_rows();
  [[nodiscard]] bool has_chosen_rows() const { return !model().has_timetables() || timetables_.has_chosen(); }

  /// Once: of a subscript or a count that the statements change, to no effect on the run.
  void warn_of_settings(runtime::Observer& observer);
  /// Once: of a recursion or a draw among differential equations, whose result depends on the steps.
  void warn_of_recursions(runtime::Observer& observer);
  /// Once: that a device was chosen, but has no replicas to run.
  void warn_of_idle_device(runtime::Observer& observer);
  /// Throws if the script has left the abscissas of a table falling.
  void check_tables() const;
  /// Once: that DT is no longer the step.
  void warn_of_division(const runtime::Schedule& schedule, runtime::Observer& observer);
  /// Forgets what earlier runs have left behind.
  void restart();
  /// The same for what they have left for each replica.
  void forget_replicas();

  [[nodiscard]] const model::Model& model() const { return translation_.model; }
  [[nodiscard]] const runtime::Context& context() const { return context_; }
  // These three need an `update` first.
  [[nodiscard]] runtime::Scheduler& scheduler() { return *scheduler_; }
  [[nodiscard]] analysis::InstabilityWatch& watch() { return *watch_; }
  [[nodiscard]] const std::shared_ptr<ensemble::Checkpoint>& checkpoint() const { return checkpoint_; }

 private:
  void revalidate(const frontend::TranslationOptions& options);
  bool has_same_declarations();
  bool has_same_settings();
  void rebuild(const frontend::TranslationOptions& options);
  /// Translates until the model and the script agree on what is replicated. Notes the `contested` arrays.
  frontend::Translation translate_settled(const frontend::TranslationOptions& options,
                                          std::set<int>& contested);
  std::set<int> choose_rows_of(const model::Model& model);
  runtime::Runner& add_runner(const integrators::Plan& plan);

  Translate translate_;
  frontend::Workspace& workspace_;
  frontend::Translation translation_;
  runtime::HiddenSlots hidden_;
  runtime::DelayHistories histories_;
  runtime::SolverMemory solver_;
  runtime::Timetables timetables_;
  runtime::Context context_;

  // What the translation rests on.
  std::optional<std::uint64_t> generation_;
  std::unique_ptr<frontend::Declarations> declarations_;
  std::unique_ptr<frontend::Declarations> unreplicated_;  ///< Before the model replicated any variable
  frontend::TranslationOptions options_;
  model::Evaluator settings_;
  bool has_loose_subscripts_ = false;
  bool has_checked_settings_ = false;
  bool has_checked_recursions_ = false;
  bool has_warned_of_division_ = false;
  bool has_warned_of_idle_device_ = false;

  std::unique_ptr<runtime::Scheduler> scheduler_;
  std::unique_ptr<analysis::InstabilityWatch> watch_;
  std::shared_ptr<ensemble::Checkpoint> checkpoint_;
  std::vector<std::pair<integrators::Plan, std::unique_ptr<runtime::Runner>>> runners_;
};

}  // namespace orrery::simulator
