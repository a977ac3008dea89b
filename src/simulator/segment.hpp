#pragma once

#include <memory>
#include <optional>

#include "frontend/translate.hpp"
#include "runtime/runner.hpp"

namespace orrery::simulator {

/// Statements with everything that has been built for them, kept for as long as it stays valid.
class PreparedSegment {
 public:
  PreparedSegment(model::Workspace& workspace, const engines::Settings& settings, engines::Totals& totals);

  /// Makes `model` match the statements, the options and the script's present definitions.
  void update(const frontend::TranslationOptions& options,
              const std::function<model::Model(const frontend::TranslationOptions&)>& translate);
  runtime::Runner& runner(const integrators::Plan& plan);
  /// Once: of a subscript or a count that the statements change, to no effect on the run.
  void warn_of_settings(runtime::Observer& observer);
  /// Forgets what earlier runs have left behind.
  void restart();
  /// The same for what they have left for each replica.
  void forget_replicas();

  [[nodiscard]] const model::Model& model() const { return model_; }
  [[nodiscard]] const runtime::Traits& traits() const { return traits_; }
  [[nodiscard]] const runtime::Context& context() const { return context_; }

 private:
  runtime::HiddenSymbols hidden_;
  runtime::DelayHistories histories_;
  runtime::Context context_;
  std::optional<std::uint64_t> generation_;
  std::string first_outline_;  ///< Before the model replicated any variable
  std::string outline_;        ///< Of the workspace, when the model was built
  frontend::TranslationOptions options_;
  bool has_loose_subscripts_ = false;
  bool has_checked_settings_ = false;
  model::Model model_;
  runtime::Traits traits_;
  std::vector<std::pair<integrators::Plan, std::unique_ptr<runtime::Runner>>> runners_;
};

}  // namespace orrery::simulator
