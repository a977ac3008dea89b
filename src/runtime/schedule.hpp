#pragma once

#include "integrators/kernel.hpp"
#include "model/model.hpp"
#include "model/store.hpp"

namespace orrery::runtime {

/// The system variables that govern a run.
struct SystemVariables {
  explicit SystemVariables(const model::Store& store) : store(store) {}

  const model::Store& store;
  model::Symbol& time = store[model::kTime];
  model::Symbol& span = store[model::kSpan];
  model::Symbol& step = store[model::kStep];
  model::Symbol& samples = store[model::kSamples];
  model::Symbol& output_period = store[model::kOutputPeriod];
  model::Symbol& relative_tolerance = store[model::kRelativeTolerance];
  model::Symbol& absolute_tolerance = store[model::kAbsoluteTolerance];
  model::Symbol& largest_step = store[model::kLargestStep];
};

/// What a model's text says about how it should be run.
struct Traits {
  Traits() = default;
  explicit Traits(const model::Model& model);

  bool is_timed = false;  ///< Its t is a time rather than a count of trials
  bool counts_steps = false;
  bool has_noise = false;      ///< It has `white()`, or a derivative depends on a draw at each evaluation
  bool needs_stages = false;   ///< A derivative depends on how often the continuous part is evaluated
  bool has_recursion = false;  ///< Anything does
  bool assigns_step = false;
  bool has_matrices = false;
  bool is_smooth = false;  ///< Nothing stands in the way of long steps of high order
  bool acts_at_samples = false;
  bool has_samples = false;  ///< Something happens at sampling points

  [[nodiscard]] double first_time() const { return is_timed ? 0 : 1; }
};

inline constexpr double kFinestTolerance = 1e-15;

/// The times, steps and tolerances of one run.
struct Schedule {
  model::Rule rule = model::Rule::None;
  const char* reason = "";  ///< For that rule
  integrators::Plan plan;
  double start = 0;  ///< In a backward run this is -t, and all else is as in a forward one
  double span = 0;
  double last_sample = 0;
  double interval = 0;
  double step = 0;  ///< 0 lets an adaptive rule choose
  double largest_step = 0;
  double output_period = 1;
  double relative_tolerance = 0;
  double absolute_tolerance = 0;  ///< 0 lets it follow each state
  bool is_unchecked = false;      ///< A numbered rule takes fixed steps
  bool continued = false;         ///< Nothing has been reset since this segment's last run
  bool seamless = false;          ///< And t is where that run ended
  /// It starts where the last run, of this segment, ended. Unlike a seamless one, it may follow a REPLICATE,
  /// or be of a labelled segment.
  bool adjoins = false;
  bool resumed = false;  ///< This is the rest of a paused run, under the same rule, steps and samples

  [[nodiscard]] double direction() const { return plan.is_backward ? -1 : 1; }
  [[nodiscard]] double end() const { return start + span; }
};

/// Gives the unset system variables their defaults. Throws if they do not describe a run.
Schedule make_schedule(const model::Model& model, const Traits& traits, model::Store& store);

/// The schedule under which `auto` takes over a run whose steps need too many parts.
Schedule handed_over(const model::Model& model, model::Store& store, Schedule schedule);

/// For `--stats`. `fitted` is the plan of the kernel that was built.
std::string describe_rule(const Schedule& schedule, const integrators::Plan& fitted);

/// The schedule that runs a model's statements once.
Schedule single_pass(double time);

/// See Plan::is_brief.
bool is_brief(const Schedule& schedule, const Traits& traits);

}  // namespace orrery::runtime
