#pragma once

#include <array>
#include <functional>
#include <vector>

#include "integrators/peaks.hpp"
#include "integrators/tableau.hpp"
#include "integrators/ticker.hpp"
#include "ir/frame.hpp"
#include "model/model.hpp"

namespace orrery::integrators {

/// The choices that shape a kernel's code. Everything else is a run-time value.
struct Plan {
  /// When Heun's rule divides its step. See CheckedStep.
  enum class Check : char { Never, OnceInadequate, Always };

  const Tableau* tableau = nullptr;  ///< The explicit rule, if one is used
  bool implicit = false;             ///< It may ask the host for an implicit step
  bool switches_rule = false;        ///< It asks once the model turns out to be stiff
  bool named = false;                ///< Steps stop at switches
  bool passes_samples = false;       ///< Sampling points inside a step are interpolated
  bool step_may_change = false;      ///< A fixed-step rule follows assignments to DT
  bool samples_each_step = false;
  bool may_tile = false;  ///< The run is long enough to gain from keeping elements in registers
  bool is_brief = false;  ///< It is too short to repay copying matrices into a better layout
  /// A run stops before its last instant, so that the host can change inputs. To visit that instant, the host
  /// sets Signals::first and calls the kernel again.
  bool defers_last_instant = false;
  bool has_host = true;  ///< It may call back, as exported code may not
  std::size_t lanes = 1;
  bool lockstep = true;  ///< All lanes share one clock
  Check check = Check::Never;
  bool has_absolute_tolerance = false;  ///< The parts of a divided step heed ERABS
  bool may_hand_over = false;           ///< A step that needs very many parts leaves the run to `auto`
  bool takes_over = false;              ///< From such a run
  bool clocks_steps = false;            ///< See passes::clock_steps
  bool is_backward = false;             ///< See passes::reverse_time
  bool detects_peaks = false;           ///< See PeakDetector

  bool operator==(const Plan&) const = default;
  [[nodiscard]] bool is_adaptive() const {
    return implicit || (tableau != nullptr && tableau->is_adaptive());
  }
  /// Error control takes many stages, and does more for each state than most models do. A single run loses
  /// little if it calls its model and keeps its states in vectors, and is then far quicker to compile.
  [[nodiscard]] bool prefers_short_code() const {
    return lanes == 1 && is_adaptive() && (tableau == nullptr || !tableau->is_series());
  }
};

/// Why a kernel, or one of its lanes, has stopped.
enum class Status {
  Running,
  Finished,
  NotFinite,
  StepTooSmall,
  Faulted,
  NeedsImplicitStep,
  NeedsRoom,
  Waiting
};

/// One number for each state: a variable for each of the model's `states`.
using Field = std::vector<int>;

/// The variables through which the host steers a kernel.
struct Controls {
  // Set by the host for a run.
  int end = 0;
  int slack = 0;  ///< Times this close are the same instant
  int last_sample = 0;
  int output_period = 0;
  int relative_tolerance = 0;
  int absolute_tolerance = 0;  ///< 0 lets it follow each state
  int largest_step = 0;
  // Set by the host for a call.
  int budget = 0;      ///< Of steps
  int least_busy = 0;  ///< It returns once no more than this share of the lanes is running

  int status = 0;
  int next_sample = 0;  ///< Its number, from 0
  int sample_time = 0;
  int until_output = 0;
  int row_count = 0;
  int rows = 0;
  std::size_t row_width = 1;
  std::size_t row_capacity = 0;
  std::vector<Ticker> tickers;
  Peaks peaks;

  /// A stencil's steps may be a function of their own. If the host sets `is_shared`, the kernel calls back
  /// through `team` in its place, so that threads can each run it on a `window`.
  struct Sweep {
    static constexpr std::size_t kVerdict = 3;  ///< In the window: 0, or NaN if a state is not finite

    int function = -1;
    int window = 0;
    int is_shared = 0;
    int team = 0;
  } sweep;

  int steps = 0;
  int rejections = 0;
  int events = 0;
  int divisions = -1;           ///< Counts each lane's extra steps, if steps are checked
  int stiffness_fault = -1;     ///< The number of the Fault for a step that needs too many
  std::vector<int> remembered;  ///< What each lane's check takes into a continued run
  int busy_passes = 0;
  int passes = 0;  ///< Through the main loop, whether or not the lane was running

  /// The step under way goes from `step_start` to `step_finish`, from `origin` to `destination`. At a
  /// fraction u of the way the state is origin + u polynomial[0] + u^2 polynomial[1] + ...
  int step_start = 0;
  int step_finish = 0;
  int is_open = 0;    ///< It has instants left to visit
  int next_step = 0;  ///< The length to try; 0 lets the rule choose
  Field origin;
  Field destination;
  std::vector<Field> polynomial;

  Field floor;              ///< The absolute tolerance of each state
  int steps_to_review = 0;  ///< The kernel must see the step that takes this to 0, to renew `floor`

  // With Status::NeedsImplicitStep, the host takes a step from the present state that does not pass
  // `step_limit`. It sets `step_finish`, `next_step`, the states and `status`; and `polynomial` too if
  // `step_finish` is past `dense_after`. It leaves the rates at the end of the step, and clears
  // `restarted`. It counts its steps in `is_stiff`, and clears that to hand back to the explicit rule.
  int step_limit = 0;
  int step_bound = 0;  ///< On its length, from what the kernel found along the last one; or 0
  int dense_after = 0;
  int restarted = 0;  ///< The state or an input has jumped since the last implicit step
  int is_stiff = 0;
  // What the host remembers across such jumps.
  int unreviewed_steps = 0;  ///< Since the last check for ringing
  int recovery_steps = 0;    ///< Counts down from the last jump
  int damping_spell = 0;     ///< The length of the latest, in steps; negative once it is over
  // See rodas::Controller.
  int last_length = 0;
  int last_root = 0;

  /// What an implicit solver has learnt of the model, and takes into a run that continues this one.
  [[nodiscard]] std::array<int, 7> solver_memory() const {
    return {next_step, is_stiff, unreviewed_steps, recovery_steps, damping_spell, last_length, last_root};
  }
};

/// The plan for a model that the passes have prepared, which may have turned out to have no
/// series.
Plan fitted(Plan plan, const model::Model& model);

/// Where a scalar lives in the flat array of a model::Store, or model::kNoSlot.
using SlotOf = std::function<int(const model::Variable&)>;

/// A model with its integration rule, as IR.
struct Kernel {
  /// Function `kAdvance` carries the run on until its budget is spent or it needs the host. All that it knows
  /// is in the buffers between calls, so either engine may make the next one.
  static constexpr int kAdvance = 0;

  /// With `slot_of`, a kernel of one lane works on those scalars in place.
  Kernel(model::Model source, const Plan& plan, const SlotOf& slot_of = {});

  model::Model model;
  Plan plan;
  Controls controls;
  std::vector<ir::Storage> storage;
  int slots = -1;  ///< The array variable that stands for the flat array, if it works in place
  ir::Module module;
  bool ignores_quiet_steps = false;  ///< It only counts a step that ends before the next stop or sample
  bool needs_polynomials = false;    ///< Of every implicit step, if only roughly before Controls::dense_after
  double work_per_step = 0;          ///< Roughly, in operations
};

}  // namespace orrery::integrators
