#pragma once

#include <deque>
#include <map>
#include <unordered_set>

#include "blocks/constraints.hpp"
#include "frontend/flattening/outline.hpp"
#include "frontend/translator.hpp"

namespace orrery::frontend {

/// Turns one call in a segment, with all the blocks within it, into equations.
///
/// A signal is translated when it is first read, so that its shape is known. Feedback has to guess a shape,
/// and after a wrong guess the translation is repeated.
class Flattener {
 public:
  /// Equations that are not to be simulated are to be read, and so are kept plain.
  explicit Flattener(Translator& translator, bool is_simulated = true);
  Flattener(const Flattener&) = delete;
  Flattener& operator=(const Flattener&) = delete;
  ~Flattener();

  /// Adds the equations to the present section, and returns the call's outputs.
  std::vector<Operand> flatten(const syntax::Expr& call, std::size_t outputs);

  // What the Translator asks while it works on a signal.
  [[nodiscard]] bool is_in_block() const;
  [[nodiscard]] bool is_in_library() const;
  std::optional<Operand> find(const std::string& name);
  /// For a name that is not defined.
  [[nodiscard]] std::string hint_for(const std::string& name) const;
  Operand output_of(const syntax::Expr& call, std::size_t output = 0, std::size_t outputs = 1);
  Expr elapsed();
  /// As a tap knows it, such as `y.e$1`. Empty if it has no name.
  [[nodiscard]] std::string name_of(const syntax::Expr& expr) const;
  /// Whether the present block has such a signal.
  [[nodiscard]] bool defines(const std::string& name) const;
  Operand delayed(std::vector<Operand> operands, syntax::Location where);

 private:
  using Lifetime = Variable::Lifetime;
  using Timing = Equation::Timing;
  struct Instance;

  /// The equations that run together: those of the call's own section, or of a section within a block.
  struct Group {
    const syntax::Statement* statement = nullptr;
    Instance* scope = nullptr;
    Timing timing = Timing::Discrete;
    /// The condition and delay of `when`, or the period and start of `every`
    std::array<Expr, 2> trigger;
    std::optional<Expr> priority;
    model::Timetable timetable;  ///< Of `at`
    std::vector<Equation> equations;
    std::vector<Equation> updates;  ///< Of each Delay, after all that read it
    std::optional<Expr> elapsed;
    std::optional<syntax::Location> delay;  ///< Of the first that needs a clock
    bool has_memory = false;
  };

  struct Signal {
    enum class Role { Input, Defined, Delay, Integral };

    Role role = Role::Defined;
    std::string name;
    std::string tap;  ///< Its name from outside, if there are any taps
    Outline::Definition definition;
    Instance* scope = nullptr;  ///< Whose names the definition uses
    Group* group = nullptr;
    bool may_alias = false;

    Operand shape;
    std::optional<Operand> second_guess;  ///< The shape of an initial value that it was found to read
    int variable = -1;
    int rate = -1;
    /// What holds in one translation.
    struct Progress {
      int pass = 0;
      bool is_started = false;
      bool is_done = false;
      bool is_guessed = false;
      std::optional<Operand> alias;
      Operand initial;  ///< In a `solve`: an unknown's start, or the residual itself
    } progress;
  };

  struct Instance {
    const Outline* outline = nullptr;  ///< Null for the segment itself
    Instance* parent = nullptr;
    syntax::Location where;  ///< Of the nearest call outside the library
    const syntax::Expr* call = nullptr;
    std::vector<Signal> signals;
    std::vector<Group*> sections;
    std::map<const syntax::Expr*, Instance*> children;
    std::map<const syntax::Expr*, Signal> memories;
    int pass = 0;
  };

  /// A call of `delayed`. One equation holds its place until the others are sorted.
  struct PendingDelay {
    std::vector<Operand> operands;
    syntax::Location where;
  };

  class Context;

  void translate_pass(const syntax::Expr& call, std::vector<Operand>& outputs);
  Instance& instance_of(const syntax::Block& block, const syntax::Expr& call);
  void instantiate(Instance& instance, const syntax::Block& block, const syntax::Expr& call);
  void enqueue(Signal& signal);
  Operand memory_of(const syntax::Expr& call);
  Operand read(Signal& signal);
  Operand storage_of(Signal& signal);
  void reshape(Signal& signal, const Operand& shape);
  void try_second_guesses();
  void define(Signal& signal);
  void define_value(Signal& signal);
  void define_memory(Signal& signal, Operand input);
  void translate_trigger(Group& group);
  [[nodiscard]] bool may_alias(const Signal& signal, const Operand& value) const;
  [[nodiscard]] bool is_plain(const Operand& operand) const;
  Expr simplified(const Operand& value);

  // In constraints.cpp
  void define_in_solve(Signal& signal);
  /// Adds their placeholders to the group's equations.
  std::vector<blocks::Constraints> constraints_of(Group& group);

  // In scopes.cpp
  /// What comes before the names of its signals, such as `y.`.
  [[nodiscard]] std::string path_of(const Instance& instance) const;
  [[nodiscard]] std::string name_in(const Instance& scope, const syntax::Expr& expr) const;
  void emit_scopes();

  // In scheduling.cpp
  void emit(std::vector<Operand>& outputs);
  void emit(Group& group);
  void free_holds(Group& group);
  void emit_sections();
  void keep(int variable);

  Translator& t_;
  bool is_simulated_;
  decltype(Translator::arguments_) arguments_;  ///< Of a FUNCTION that the call is in
  std::size_t function_depth_;
  std::deque<Instance> instances_;
  std::deque<Group> groups_;
  std::deque<Signal*> queue_;
  std::vector<Signal*> unfinished_;
  std::vector<Signal*> integrals_;
  std::map<int, PendingDelay> delays_;  ///< By the variable of that equation
  std::unordered_set<int> memories_;    ///< The variables of each Delay and Integral
  std::unordered_set<int> held_;        ///< Those of the signals in sections
  Instance* scope_;
  Group* group_;
  int depth_ = 0;
  int pass_ = 0;
  bool guessed_wrong_ = false;
};

}  // namespace orrery::frontend
