#pragma once

#include <deque>
#include <unordered_map>

#include "sbml/description.hpp"
#include "sbml/expressions.hpp"

namespace orrery::sbml {

/// With none of `formula`, `rate` and `residual`, it keeps its value between events.
struct Variable {
  enum class Role { Parameter, Compartment, Species, Reaction, Rate, Helper };

  Role role = Role::Helper;
  std::string name;
  Place place;
  std::string remark;
  std::optional<Expr> start;     ///< Its value at t = 0, if that does not come from `formula`
  std::optional<Expr> formula;   ///< Its value at all times
  std::optional<Expr> rate;      ///< Its derivative
  std::optional<Expr> residual;  ///< What it must keep at 0
  bool start_is_guess = false;   ///< For the search that `residual` needs
  bool jumps = false;            ///< An event assigns it

  // A species whose own variable is no state has a `formula` in terms of these.
  std::string compartment;  ///< Set if it is a concentration
  std::string amount;       ///< The state, if that compartment changes
  std::string slow_part;    ///< The state, if fast reactions change it

  /// What the script reads in its place, if it has a `formula`. That keeps a plain `start`, which runs would
  /// overwrite. Without a `start`, it keeps `--set` from reaching the script alone.
  std::string copy;
  bool precedes_states = false;  ///< Its first value goes into an `amount` or a `slow_part`

  /// Whether its `start` is a mere number.
  [[nodiscard]] bool has_plain_start() const {
    return start && !contains(*start, [](const Expr& part) { return !part.name.empty(); });
  }
  /// What the script assigns its first value to.
  [[nodiscard]] const std::string& first_name() const { return formula && !start ? copy : name; }
  /// Whether its `formula` is a rule of the model.
  [[nodiscard]] bool has_rule() const { return formula && amount.empty() && slow_part.empty(); }
};

struct Statement {
  std::string target;
  Expr value;
};

struct When {
  Place place;
  std::string remark;
  Expr condition;
  Expr delay;
  bool must_last = false;
  std::optional<Expr> priority;
  std::vector<Statement> captures;  ///< Its `with`
  std::vector<Statement> body;
};

/// A condition without which the model's results are void.
struct Requirement {
  Place place;
  Expr condition;
  std::string remark;
};

/// The model as equations in Orrery's language, in no order yet.
class System {
 public:
  /// References to variables stay valid.
  Variable& add(Variable variable);
  Variable& operator[](const std::string& name) { return variables[numbers_.at(name)]; }
  const Variable& operator[](const std::string& name) const { return variables[numbers_.at(name)]; }

  /// The variable that it is the name of, or null.
  [[nodiscard]] const Variable* find(const Expr& expr) const;
  /// The numbers of the variables that it names, with repeats.
  [[nodiscard]] std::vector<std::size_t> reads(const Expr& expr) const;
  /// The same without repeats, followed by all that their formulas and residuals lead to.
  [[nodiscard]] std::vector<const Variable*> sources(const Expr& expr) const;
  /// Whether it names `t`, directly or through its sources.
  [[nodiscard]] bool reads_time(const Expr& expr) const;
  /// Whether it can change between events.
  [[nodiscard]] bool moves(const Expr& expr) const;
  [[nodiscard]] bool jumps(const Expr& expr) const;

  /// Visits the expressions of the variables, `whens` and `requirements`, even of variables added meanwhile.
  void for_each_expression(const std::function<void(Expr&, Place)>& action);

  std::deque<Variable> variables;
  std::vector<When> whens;
  std::vector<Requirement> requirements;
  std::vector<std::string> definitions;  ///< Lines of the script, for the functions and constants in use
  std::vector<std::string> notes;        ///< What was assumed where the file is silent

 private:
  std::unordered_map<std::string, std::size_t> numbers_;
};

}  // namespace orrery::sbml
