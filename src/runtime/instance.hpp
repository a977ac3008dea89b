#pragma once

#include <memory>
#include <optional>

#include "engines/tiered_code.hpp"
#include "implicit/rule.hpp"
#include "runtime/runner.hpp"

namespace orrery::runtime {

/// Runs a model in one lane, with its arrays spread over the vector unit.
class Instance : public Runner {
 public:
  Instance(model::Model model, const integrators::Plan& plan, const Context& context);

  Ending run(const Schedule& schedule, Observer& observer) override;

  // The phases of `run`, for a caller that must act between them.
  void begin(const Schedule& schedule, Observer& observer);
  /// Goes on until the kernel finishes or waits. False if the observer pauses it.
  bool advance(Observer& observer);
  void end(Observer& observer);
  /// Fills the data from the script's variables.
  void load(const Schedule& schedule);

  [[nodiscard]] integrators::Arena& arena() { return arena_; }
  [[nodiscard]] engines::TieredCode& code() { return code_; }

 private:
  void fetch(int index, bool is_cleared);
  void resume(const Schedule& rest, Observer& observer);
  void store();
  void run_budget(const backend::Executable& code);
  void call_kernel();
  void deliver_rows(Observer& observer);
  void warn_of_infinities(Observer& observer);

  Context context_;
  integrators::Kernel kernel_;
  integrators::Arena arena_;
  engines::TieredCode code_;
  Pacer pacer_;
  std::unique_ptr<implicit::ImplicitRule> implicit_;
  std::vector<model::Symbol*> homes_;
  std::vector<char> is_assigned_;
  // Most variables are the kernel's own. A short run has no time to look at each.
  std::vector<int> fetched_;
  std::vector<int> stored_;
  std::vector<const model::Equation*> watched_;  ///< Whose results are to be finite
  std::vector<OutputList> lists_;
  Schedule schedule_;
  std::optional<std::size_t> paused_at_;  ///< The fingerprint of the variables, during a pause
  bool skips_row_ = false;
  bool is_brief_ = false;  ///< The last call of the kernel finished a run well within its budget
};

}  // namespace orrery::runtime
