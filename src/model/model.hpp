#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/expr.hpp"
#include "model/symbol.hpp"
#include "syntax/source.hpp"

namespace orrery::model {

using ir::Expr;

struct Variable {
  /// What becomes of a variable that the script cannot name.
  enum class Lifetime {
    Scratch,    ///< Always written before it is read
    Run,        ///< 0 at the start of each run
    Restarted,  ///< A continued run carries it on; any other starts it at 0
    Rewound,    ///< Kept, and taken back by `reset`
    Kept,
  };

  std::string name;
  syntax::Location where;
  std::size_t size = 0;  ///< 0 for a scalar
  Lifetime lifetime = Lifetime::Kept;
  /// Of the script's own variable, in its Store. An array stands for all the storage that this symbol shares,
  /// of which `name` covers `named_size` elements from `named_offset`.
  int slot = kNoSlot;
  std::size_t named_offset = 0;
  std::size_t named_size = 0;
  std::vector<double> table;  ///< The contents of a constant array that the model brings along
  std::size_t columns = 0;    ///< Of a matrix that is only ever used as one
  /// The strides of its rows and columns, if a run works on a copy with another layout. `size` is then the
  /// copy's.
  std::optional<std::array<std::size_t, 2>> layout;
  bool per_lane = false;   ///< It has a value for each replica
  bool is_sorted = false;  ///< Wherever it was searched as a table, when the model was made
  /// It stays one array under REPLICATE, though replicas assign its elements. See passes/ownership.hpp.
  bool has_owners = false;

  [[nodiscard]] bool is_named() const { return slot != kNoSlot; }
};

struct Equation : ir::Assignment {
  /// When it runs. The continuous part is evaluated at each instant, within steps, and after changes.
  enum class Timing {
    Continuous,  ///< At every evaluation
    Latched,     ///< In the continuous part, but held within a step
    Once,        ///< In the continuous part, once at each instant
    Discrete,    ///< After the continuous part, once at each instant
    Review,      ///< Before a step, after each evaluation of the event iteration
    // For sensitivities; see passes/sensitivity/events.hpp.
    Start,      ///< Before the first instant of a fresh run
    Arrival,    ///< At a located event, before any mode changes
    Departure,  ///< Before the step that follows, if `Model::is_shifted`
  };

  Timing timing = Timing::Continuous;
  syntax::Location where;
  bool is_watched = true;  ///< Steps may stop at its switches, as they should not at those of a solver
  int loop = -1;           ///< The innermost Loop that it is in
};

/// Neighbouring equations that run for as long as a condition holds. Each has the condition in its guard too.
struct Loop {
  Expr goes_on;
  int outer = -1;
};

/// Elements of a variable that are integrated. Their derivatives are the variable `rate`.
struct State {
  int variable = 0;
  std::int64_t offset = 0;
  std::size_t size = 0;  ///< 0 for a scalar
  int rate = 0;
  syntax::Location where;
};

/// A step must end where `value` leaves [lower, upper], unless lower >= upper. All are variables of one size.
struct ZeroCrossing {
  int value = 0;
  int lower = 0;
  int upper = 0;
};

/// The variables through which a stepper drives the event iteration. It evaluates the continuous part and
/// then the Review equations, for as long as those leave `phase` other than Settled.
struct EventIteration {
  enum class Phase {
    Settled,
    Probing,     ///< The assignments to states come to rest, and the surfaces within reach are found
    Trial,       ///< Those surfaces are tried for sliding
    Releasing,   ///< Limited states that pull away from their limits are let go
    Projecting,  ///< The drift from sliding surfaces is measured
    Projected,
  };

  int phase = 0;
  int drift = 0;       ///< Positive if a slide has drifted, so that the iteration should start at Projecting
  int is_tangled = 0;  ///< Positive if no blend of the sides keeps the states on their surfaces
  int chatters = 0;    ///< Positive while time stepping follows the switches, so that no mode is held
};

/// The listed times of an `at` section. Before a run, the host chooses rows and lists them in order.
struct Timetable {
  std::size_t length = 0;  ///< Rows count from 1 to this
  int row = 0;             ///< The present one
  // These three read `row`, the replica's number, the script's variables and the results of `preparations`.
  Expr time;
  Expr is_chosen = Expr::truth(true);
  Expr fault;  ///< As Signals::fault
  std::vector<Equation> preparations;
  bool is_individual = false;  ///< Each replica has a list of its own
  bool has_statistic = false;  ///< The section takes one over the replicas

  // The host's lists. The section's `loop` goes through their entries from `first_due` to before `upcoming`.
  int times = 0;
  int rows = 0;
  int first_due = 0;
  int upcoming = 0;
  int loop = 0;
};

/// `due` is 1 at `from`, `from + period`, ... after the start, or else at the times of a timetable.
struct Clock {
  Expr period;
  Expr from;
  int due = 0;
  syntax::Location where;
  std::optional<Timetable> timetable;
};

/// A signal whose past `delayed` reads: `output` is `input` at t - `duration`, or `initial` before the start.
struct TransportDelay {
  int input = 0;
  int duration = 0;
  int initial = 0;
  int output = 0;
  bool is_constant = false;  ///< The delay does not change during a run
  // Its history; see passes/delay_history.hpp.
  int block = 0;
  int capacity = 0;
  int steps = 0;
  int jumps = 0;
  int began = 0;
  int earliest = 0;  ///< The time before which steps have been forgotten
  int longest = 0;   ///< The largest duration so far
  std::optional<ZeroCrossing> jump_crossing;
  syntax::Location where;
};

/// The array of a `delay` or `tdelay`. The variable `position` moves round it.
struct Ring {
  ir::Access start;
  std::size_t size = 0;
  int position = 0;
};

struct Output {
  struct Label {
    /// A replicated item becomes its Mean, the Low and High ends of one standard deviation, and a few Paths.
    /// The edges of its band are for plots alone.
    enum class Role { Value, Mean, Low, High, Path, BandBottom, BandTop };

    std::string text;
    std::size_t item = 0;  ///< Its place in the list as written
    Role role = Role::Value;
  };

  enum class Use { Recorded, TimePlot, PhasePlot, Listed };

  Use use = Use::Recorded;
  int statement = -1;  ///< Its number among the output statements, unless it is only Recorded
  std::vector<Label> labels;
  std::vector<Expr> items;
  std::size_t unlisted = 0;  ///< So many of the first items are there because the segment has no list
};

struct Show {
  int slot = kNoSlot;
  Expr columns;
  int reached = 0;
  bool is_replicated = false;
};

/// The array that the host fills from a stash file, a row of `columns` for each sample.
struct Recovery {
  int table = 0;
  int rows = 0;
  std::size_t columns = 0;
  syntax::Location where;
};

/// A whole number that is read at the start of each run: a subscript, a shift or a count.
struct Setting {
  Expr value;
  double lowest = 0;
  double highest = 0;
  std::string what;
  syntax::Location where;
  int variable = -1;  ///< Receives it. Without one, the model was built on the value `assumed`
  double assumed = 0;
};

struct Fault {
  syntax::Location where;
  std::string message;
  std::string hint;
  int time = -1;  ///< The variable that says when it happened, if that was before it was noticed
};

/// `sensitivity(x, NAME)`. Until the passes differentiate it, the equation of `result` has the value of x.
struct Sensitivity {
  int result = 0;
  Expr parameter;  ///< Reads a number or an element
  std::string parameter_name;
  syntax::Location where;
};

enum class Statistic { Sum, Mean, Variance, Minimum, Maximum, Quantile, Covariance, Element, SampleQuantile };

/// The variables through which a model and its stepper talk. Flags are 0 or 1.
struct Signals {
  int time = 0;
  int step = 0;       ///< DT
  int stride = 0;     ///< The length of the step under way, or of the next one
  int interval = 0;   ///< Between sampling points
  int start = 0;      ///< Of the run
  int span = 0;       ///< TMAX
  int tolerance = 0;  ///< The relative one
  int stream = 0;     ///< The random generator's state
  int replica = 0;    ///< Its number, from 1
  int first = 0;      ///< This instant starts the run
  int fresh = 0;      ///< It does not repeat the end of the preceding run
  int stepped = 0;    ///< It ends a step
  int sampled = 0;    ///< It is a sampling point
  int stop = 0;       ///< `term` fired
  int fault = 0;      ///< The number of a Fault, from 1
  int pending = 0;    ///< A `when` has become true since it was tested at this instant
  int fired = 0;      ///< Counts the `when` blocks that ran
  int full = 0;       ///< The host must take or supply statistics before the run goes on
  int sliding = 0;    ///< The motion slides along some surface
};

/// A segment as equations over numbered variables. It is a plain value: it refers to the script's variables
/// by their slots, and to its text only to place messages.
struct Model {
  syntax::Location where;
  std::vector<Variable> variables;
  std::vector<Equation> equations;
  std::vector<State> states;
  Signals signals;

  std::vector<int> conditions;   ///< Of `when` statements
  std::vector<int> terminators;  ///< Conditions of `term` statements in the continuous part
  int waiting_sections = 0;      ///< `when`s with a delay or a priority
  std::vector<ZeroCrossing> zero_crossings;
  std::optional<EventIteration> event_iteration;
  std::vector<Clock> clocks;
  int reached = -1;  ///< With timetables, a variable: the listed times up to this one have had their turn
  std::vector<Loop> loops;
  std::vector<TransportDelay> delays;
  int histories = -1;  ///< The array through which they reach their blocks
  std::vector<Ring> rings;
  std::vector<Expr> sample_counts;  ///< The m of each SAMPLE, and 1 for each OUT

  std::vector<Output> outputs;
  std::vector<Show> shows;
  std::vector<Recovery> recoveries;
  std::vector<Setting> settings;
  std::vector<Fault> faults;
  std::vector<Equation> solved;  ///< Those of algebraic loops, as written. No step stops at their switches
  std::vector<Sensitivity> sensitivities;
  int is_shifted = -1;  ///< If they pass through events, a flag: the time of this one depends on a parameter

  /// The script's scalars that were gathered into an array, by their variable.
  std::map<int, ir::Access> packed;

  bool counts_steps = false;       ///< It has `step`, `tdelay` or noise in its continuous part
  bool settles_each_step = false;  ///< Some Latched equation must see the end of every step
  bool uses_delta_t = false;
  bool is_replicated = false;
  std::vector<int> noises;  ///< The variables that hold the values of `white()`
  int keeps_noise = -1;     ///< A flag: this instant is within the step for which they were drawn
  syntax::Location noise_place;
  std::map<std::string, int> purposes;  ///< How many hidden variables serve each

  [[nodiscard]] bool has_timetables() const { return reached >= 0; }
  int add(Variable variable);
  /// A variable that the script cannot name. Its name is made unique, and is the same in every build.
  int add(const std::string& purpose, Variable::Lifetime lifetime, std::size_t size = 0);
  /// All of a variable along axis 0.
  [[nodiscard]] Expr whole(int variable) const;
  /// Applies a rewriter to the equations and the outputs.
  void rewrite(ir::Rewriter rewriter);
};

/// Its states, equations and zero crossings, a line each.
std::string to_string(const Model& model);

inline Expr statistic_of(Statistic kind, ir::Operands operands) {
  return Expr(ir::Node{.kind = ir::Node::Kind::Statistic,
                       .detail = static_cast<ir::Int>(kind),
                       .operands = std::move(operands)});
}

inline Expr is_set(int flag) { return Expr::read(flag) > 0.0; }

/// `target = value` for `size` elements, or for a scalar if that is 0.
Equation equation(const Expr& target, const Expr& value, std::size_t size, Equation::Timing timing,
                  const Expr& guard = Expr::truth(true));

}  // namespace orrery::model
