#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engines/tiered_code.hpp"
#include "implicit/rule.hpp"
#include "runtime/binding.hpp"
#include "runtime/pacer.hpp"
#include "runtime/peak_reader.hpp"
#include "runtime/runner.hpp"
#include "runtime/start.hpp"
#include "runtime/team.hpp"

namespace orrery::runtime {

/// A model that runs in one lane, with its arrays spread over the vector unit: a constant kernel, its arena,
/// and the engine that runs it.
class Instance final : public Runner {
 public:
  enum class Scalars {
    InPlace,  ///< The kernel works on the Store's slots
    Copied,   ///< The Store keeps its scalars as they were until `end`
  };

  Instance(model::Model model, const integrators::Plan& plan, const Context& context, Scalars scalars);

  Ending run(const Schedule& schedule, Observer& observer) override;

  // The phases of `run`, for a caller that must act between them.
  void begin(const Schedule& schedule, Observer& observer);
  /// Makes it agree with another kernel on which listed times fall on one instant.
  void adopt_slack(const integrators::Arena& other, const Schedule& schedule);
  /// Goes on until the kernel finishes or waits. False if the observer pauses it.
  bool advance(Observer& observer);
  void end(Observer& observer);

  [[nodiscard]] integrators::Arena& arena() { return arena_; }

 private:
  /// The controls that every run touches.
  struct Dials {
    double& time;
    double& status;
    double& budget;
    double& passes;
    double& row_count;
    double& stop;
    double& steps;
    double& rejections;
    double& events;
  };

  [[nodiscard]] Dials find_dials() const;
  [[nodiscard]] bool has(integrators::Status status) const {
    return dials_.status == static_cast<double>(status);
  }
  bool go_on(Observer& observer, double before);

  void serve_kernel(const backend::Executable& code, Observer& observer);
  void show_arrays(Observer& observer) const;
  void resume(const Schedule& rest, Observer& observer);
  void recover(Observer& observer);
  void store();
  void run_budget(const backend::Executable& code, Observer& observer);
  void run_timed(Observer& observer);
  void deliver_rows(Observer& observer);

  Context context_;
  const integrators::Kernel kernel_;
  integrators::Arena arena_;
  Dials dials_;
  Binding binding_;
  Starter starter_;
  PeakReader peaks_{arena_};
  engines::TieredCode code_;
  Pacer pacer_;
  std::unique_ptr<Team> team_;
  std::unique_ptr<implicit::ImplicitRule> implicit_;
  std::vector<OutputList> lists_;

  model::Rule rule_ = model::Rule::None;
  double start_ = 0;
  double span_ = 0;
  std::optional<std::size_t> paused_at_;  ///< The fingerprint of the variables, during a pause
  bool skips_row_ = false;
  bool has_warned_ = false;
  bool may_keep_history_ = false;  ///< Until the first implicit step of a continued run

  // Reading the clock takes as long as a few steps. So while runs are brief, only a sample of them is timed.
  int untimed_calls_ = 0;
  std::optional<engines::Stopwatch> stopwatch_;
  double seconds_ = 0;  ///< Of the last run that was timed
};

}  // namespace orrery::runtime
