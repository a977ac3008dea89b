#pragma once

#include <memory>
#include <optional>

#include "model/translate.hpp"
#include "run/runner.hpp"

namespace orrery::run {

/// Statements with everything that has been built for them, kept for as long as it stays valid.
class PreparedSegment {
 public:
  PreparedSegment(model::Workspace& workspace, const Settings& settings, Totals& totals);

  /// Makes `model` match the statements, the options and the script's present definitions.
  void update(const model::TranslationOptions& options,
              const std::function<model::Model(const model::TranslationOptions&)>& translate);
  Runner& runner(const Plan& plan);
  /// Once: of a subscript or a count that the statements change, to no effect on the run.
  void warn_of_settings(Observer& observer);
  /// Forgets what earlier runs have left behind.
  void restart();
  /// The same for what they have left for each replica.
  void forget_replicas();

  [[nodiscard]] const model::Model& model() const { return model_; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  [[nodiscard]] const Context& context() const { return context_; }

 private:
  HiddenSymbols hidden_;
  Histories histories_;
  Context context_;
  std::optional<std::uint64_t> generation_;
  std::string first_outline_;  ///< Before the model replicated any variable
  std::string outline_;        ///< Of the workspace, when the model was built
  model::TranslationOptions options_;
  bool has_loose_subscripts_ = false;
  bool has_checked_settings_ = false;
  model::Model model_;
  Traits traits_;
  std::vector<std::pair<Plan, std::unique_ptr<Runner>>> runners_;
};

}  // namespace orrery::run
