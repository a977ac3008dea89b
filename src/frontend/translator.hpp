#pragma once

#include <map>
#include <set>

#include "frontend/expansion.hpp"
#include "frontend/inliner.hpp"
#include "frontend/signal_names.hpp"
#include "frontend/translate.hpp"

namespace orrery::frontend {

class Flattener;
struct Component;
struct Outline;

/// An expression with its shape. A vector runs along axis 0; a matrix has its rows on 0 and its columns on 1.
struct Operand {
  Expr value;
  int rank = 0;
  std::array<std::int64_t, 2> extents = {1, 1};

  /// As Variable::size counts it.
  [[nodiscard]] std::size_t size() const {
    return rank == 0 ? 0 : static_cast<std::size_t>(extents[0] * extents[1]);
  }
  [[nodiscard]] Operand with(const Expr& other) const { return {other, rank, extents}; }
  [[nodiscard]] std::string describe() const;
  /// All of a variable that has this shape.
  [[nodiscard]] ir::Access dense(int variable) const;
};

/// Turns syntax into a Model. Its jobs are spread over the files translate_*.cpp.
class Translator {
 public:
  Translator(Workspace& workspace, syntax::Location where, TranslationOptions options);

  Translation translate(std::span<const syntax::Statement> statements);
  Translation translate(const syntax::Expr& expression, model::Symbol& result);
  Component translate(const syntax::Block& block, bool is_plain);
  /// The signals of each algebraic loop so far.
  [[nodiscard]] const std::vector<std::vector<std::string>>& loops() const { return loops_; }
  /// Whether a hold was given a clock before a later Integral showed that the model is continuous. The
  /// translation has then failed, and needs a new Translator that has been told to `expect_states`.
  [[nodiscard]] bool has_misplaced_hold() const { return has_clocked_hold_ && !model_.states.empty(); }
  void expect_states() { expects_states_ = true; }

 private:
  friend Flattener;
  using Lifetime = Variable::Lifetime;
  using Timing = Equation::Timing;
  /// What `*` means between arrays.
  enum class Products { Inner, Outer };

  /// Where the statements now being translated run.
  struct Section {
    Timing timing = Timing::Continuous;
    Expr guard = Expr::truth(true);
    /// Discrete sections run in this order, whatever the order written.
    enum class Phase { When, Every, Rest } phase = Phase::Rest;
    bool is_sampled = false;
    std::optional<Expr> period;       ///< Between its runs, unless that is a step
    bool follows_subscripts = false;  ///< They are read each time, rather than at the start of the run
    int loop = -1;
  };

  /// What the blocks of a section know of its runs.
  struct Pace {
    Expr section_guard;
    Expr advances;  ///< It runs, at a new instant
    Expr is_first;
    std::optional<Expr> elapsed;
    Expr is_uneven;  ///< `elapsed` may differ from the time before
  };

  /// The last crossing of an equality, as a one-sided condition.
  struct Crossing {
    Expr is_past;
    Expr has_returned;  ///< A flag that stays set once it has come back
  };

  /// A `solve` of the continuous part, which carries its solution from one instant to the next.
  struct Followed {
    std::size_t first_equation = 0;
    syntax::Location where;
    int is_solved = 0;
    std::vector<ir::Assignment> starts;  ///< Each copies an unknown to where the first search begins
  };

  /// Among the waiting sections that are due in one pass.
  struct Contest {
    Expr winner;  ///< Its number, from 1
    Expr priority;
    Expr ties;
  };

  // Names and arrays.
  /// As one replica sees it.
  [[nodiscard]] std::span<const std::size_t> shape_of(const model::Symbol& symbol) const;
  [[nodiscard]] std::size_t copies_of(const model::Symbol& symbol) const;
  int variable_of(model::Symbol& symbol);
  int hidden(const std::string& purpose, Lifetime lifetime, std::size_t size = 0);
  model::Symbol& array_named(const syntax::Expr& name);
  Operand view(model::Symbol& array);
  Operand array_or_signal(const syntax::Expr& name);
  Operand vector_named(const syntax::Expr& name);
  Operand matrix_named(const syntax::Expr& name);
  Operand named(const syntax::Expr& name);
  [[nodiscard]] bool is_subscripted_by_replica(const syntax::Expr& expr) const;
  Operand subscripted(const syntax::Expr& expr);
  Expr element(const syntax::Expr& expr);
  Expr scalar_target(const syntax::Expr& target);
  Expr setting(const syntax::Expr& expr, const std::string& what, double lowest, double highest,
               bool may_vary);
  Expr setting(model::Setting setting, bool may_vary);
  Operand shifted(const syntax::Expr& expr);
  Operand pattern_row(const syntax::Expr& expr);

  // Subscripts.
  void note_targets(std::span<const syntax::Statement> statements);
  /// In the course of a run.
  [[nodiscard]] bool may_change(int variable) const;
  [[nodiscard]] bool may_change(const Expr& value) const;
  [[nodiscard]] bool is_own_to_replica(const Expr& value) const;
  /// From 1 to `extent`.
  Expr subscript(const syntax::Expr& expr, const std::string& array, std::size_t extent);

  // Taps.
  void note_taps(std::span<const syntax::Statement> statements);
  /// As `name_signals` gives it, or empty.
  std::string name_in_segment(const syntax::Expr& expr);
  [[nodiscard]] bool is_defined_signal(const std::string& name) const;
  /// What the readers of a signal get.
  Operand tapped(const std::string& name, const Operand& value);
  void declare_taps();

  // Expressions.
  Operand operand(const syntax::Expr& expr);
  Operand untapped(const syntax::Expr& expr);
  Expr scalar(const syntax::Expr& expr);
  Operand sum(const syntax::Expr& expr);
  Operand product(const syntax::Expr& expr);
  Operand matrix_times_vector(const Operand& matrix, const Operand& vector, syntax::Location where);
  Operand as_row(const Operand& vector);
  Operand power(const syntax::Expr& expr);
  Operand comparison(const syntax::Expr& expr);
  static Operand common_shape(std::span<const Operand> operands, syntax::Location where);
  static Expr fused_sum(const Expr& a, const Expr& b, bool subtract);
  static Expr truth_of(const Expr& value);

  // Calls.
  Operand call(const syntax::Expr& expr);
  Operand call_function(const syntax::Function& function, const syntax::Expr& expr);
  std::vector<Operand> arguments_of(const syntax::Expr& expr, std::size_t fewest, std::size_t most);
  Operand random(const syntax::Expr& expr);
  Expr keeps_noise();
  Operand white_noise(const syntax::Expr& expr);
  Operand size_of(const syntax::Expr& expr);
  void require_rising(const syntax::Expr& name, const Operand& abscissas);
  Operand table_lookup(const syntax::Expr& expr);
  Operand table_lookup_2d(const syntax::Expr& expr);
  Operand statistic(const syntax::Expr& expr);
  Operand delayed(const syntax::Expr& expr);
  Operand add_delay(std::span<const Operand> operands, syntax::Location where);
  Expr draw();
  Operand sensitivity(const syntax::Expr& expr);

  // Blocks.
  [[nodiscard]] bool is_in_library() const;
  [[nodiscard]] const syntax::Block* find_block(const std::string& name) const;
  Operand call_block(const syntax::Expr& expr);
  /// A signal or `delta_t`, if that is what the name means here.
  std::optional<Operand> block_name(const syntax::Expr& name);
  [[nodiscard]] bool defines_delta_t() const;
  Operand slice_of(const syntax::Expr& expr);
  Operand requirement(const syntax::Expr& expr);
  Pace& pace();
  Expr time_since_last_run();
  void check_blocks() const;
  void check_inputs_are_current() const;

  // Constraints.
  void add(const syntax::Solve& solve);
  Operand unknown_named(const syntax::Expr& name);
  [[nodiscard]] bool is_computed(const Operand& place) const;
  Operand residual_of(const syntax::Expr& difference);
  void finish_constraints();

  // Equations.
  void emit(Equation equation);
  void append(Equation equation);
  void assign(const Operand& target, const Expr& value);
  void assign(const Expr& target, const Expr& value) { assign(Operand{target}, value); }
  Operand new_temporary(const Operand& shape, Lifetime lifetime = Lifetime::Scratch);
  /// Evaluates it here and now.
  Operand stored(const Operand& operand);
  Expr stored(const Expr& value) { return stored(Operand{value}).value; }
  /// Combines along axis 0.
  Operand reduce(ir::Op op, const Operand& terms);
  /// The highest index at which `scores` is largest.
  Expr best_index(const Operand& scores);
  /// Returns how many there are.
  std::uint64_t place_draws(Equation& equation);
  void fail_if(const Expr& condition, const std::string& message, const std::string& hint = {});
  /// Translates `body` to run once at each instant where `condition` holds.
  void once_if(const Expr& condition, const std::function<void()>& body);

  // Statements.
  void translate_all(std::span<const syntax::Statement> statements);
  void translate_body(std::span<const syntax::Statement> body, Section section);
  void add(const syntax::Assignment& assignment);
  void add(const syntax::MultipleAssignment& assignment);
  void add(const syntax::Guard& guard);
  void add(const syntax::Term& term);
  void add(const syntax::Output& output);
  void add_list(const syntax::Output& output, const std::function<Expr(std::size_t)>& value_of_item);
  void add(const syntax::Show& show);
  void add(const syntax::Store& store);
  void add(const syntax::Get& get);
  void add(const syntax::Delay& delay);
  void add(const syntax::TrackHold& hold);
  void add(const syntax::Learn& learn);
  static void add(const syntax::Invoke& /*expanded earlier*/) {}
  void add(const syntax::When& when);
  void add(const syntax::Every& every);
  void add(const syntax::At& at);
  void add(const syntax::Loop& loop);
  model::Timetable read_timetable(const syntax::At& at, int row);
  /// Translates `body` to run at each of the times.
  void add_listed(model::Timetable timetable, syntax::Location where, const std::function<void()>& body);
  /// Translates `body` to run under `guard` while `goes_on`, and adds 1 to `counter` after each pass. Returns
  /// the loop's number.
  int add_loop(const Expr& goes_on, const Expr& guard, const Expr& counter,
               const std::function<void()>& body);
  static void add(const syntax::Invalid& invalid);
  Section open_when(const Expr& value);
  void add_waiting(const syntax::When& when, const Section& triggered);
  /// Follows `open_when`. Replaces `values` with what they were when the run that has its turn was triggered.
  Section open_turn(const Section& triggered, const Expr& delay, bool must_last,
                    const std::function<Expr()>& priority, std::vector<Expr>& values);
  void enqueue(std::span<const Operand> columns, std::span<const Expr> row, const Expr& count, bool is_timed);
  /// Returns whether it has won, once all have competed.
  Expr compete_for_turn(const Expr& is_due, const std::function<Expr()>& priority);
  /// A hidden variable that each replica has for itself.
  Expr own_variable(const std::string& purpose, Lifetime lifetime, std::size_t size = 0);
  /// The condition, with each equality of moving values replaced by their crossing.
  Expr with_crossings(const Expr& condition, std::vector<Crossing>& crossings);
  Expr crosses_zero(const Expr& difference, Crossing& crossing);
  void arm_at_start(const Expr& condition, const Expr& armed);
  Section open_every(const Expr& period, const Expr& from, syntax::Location where);
  void assign_array(const syntax::Assignment& assignment);
  void declare_state(const syntax::Assignment& assignment);
  Expr rate_of(const Expr& state);
  void add_recovery(const syntax::Output& output);
  void add_histories();
  void add_delay_inputs();
  std::optional<Expr> plain_value(const std::string& text);
  void detect_pile_up(const Expr& condition, const Expr& armed, const Section& continuous);
  void declare_held(std::span<const syntax::Statement> body);
  void compete(const syntax::Learn& learn, const Expr& rate, const Operand& output, const Operand& weights,
               const Operand& input);
  void learn_principal_axes(const Expr& rate, const Operand& output, const Operand& weights,
                            const Operand& input);
  void mark_sorted_tables();
  Model finish();

  Workspace& workspace_;
  TranslationOptions options_;
  Model model_;
  std::vector<syntax::Output> outputs_;
  Section section_;
  syntax::Location where_;
  Products products_ = Products::Inner;
  Operand noise_shape_;  ///< Of the array being assigned, each of whose elements has a noise of its own
  std::array<std::vector<Equation>, 3> discrete_;  ///< By Section::Phase

  std::map<const void*, int> variables_;  ///< By a scalar's symbol, or an array's storage
  std::set<const model::Symbol*> assigned_;
  std::vector<const model::Symbol*> computed_;             ///< The scalars of `assigned_`, in order
  std::map<int, std::size_t> states_;                      ///< By variable
  std::map<std::string, Operand, std::less<>> arguments_;  ///< Of the FUNCTION being expanded, or a row
  std::vector<const syntax::Function*> calls_;
  std::set<std::string> targets_;          ///< The names that some statement may assign
  std::map<int, std::size_t> row_counts_;  ///< By the variable of an `at` section's row
  std::vector<Expr> delay_inputs_;
  std::vector<Abscissas> tables_;
  std::vector<Followed> followed_;
  Contest contest_;
  Expansion expansion_;
  Inliner inliner_;
  int called_height_ = 0;  ///< The most that calls of functions add to the present expression
  int guards_ = 0;
  ir::Int draws_ = 0;
  bool has_term_ = false;
  bool is_logging_ = false;  ///< For `store`, whose array `reset` leaves to be read
  bool expects_states_ = false;
  bool has_clocked_hold_ = false;
  bool has_guarded_rate_ = false;

  std::span<const syntax::Statement> statements_;
  std::optional<SignalNames> signal_names_;
  std::map<std::string, bool> taps_;  ///< Whether each has found a number to take

  Flattener* flattener_ = nullptr;
  std::vector<Equation>* collector_ = nullptr;  ///< Takes the equations that are yet to be sorted
  std::map<const syntax::Block*, std::shared_ptr<const Outline>> outlines_;
  std::map<const ir::Node*, Pace> paces_;                               ///< By the section's guard
  std::vector<std::pair<std::size_t, std::size_t>> integrating_calls_;  ///< Their equations
  std::vector<std::vector<std::string>> loops_;
  std::size_t signal_count_ = 0;
  std::optional<syntax::Location> continuous_delay_;
  syntax::Location delta_t_place_;
};

/// The functions that segments know besides `builtins()`.
std::vector<std::string> special_function_names();

}  // namespace orrery::frontend
