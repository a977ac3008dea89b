#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

/// What an SBML file says, alike for all levels and without submodels. Nothing here has been checked for
/// sense.
namespace orrery::sbml {

/// In the file. Line 0 is nowhere.
struct Place {
  int line = 0;
};

struct Math {
  enum class Kind {
    Number,
    Id,
    Call,      ///< Of one of the model's functions
    Operator,  ///< By its name in MathML, or SBML's for a symbol: `plus`, `pi`, `time`, `rateOf`
  };

  Kind kind = Kind::Number;
  Place place;
  std::string name;
  double number = 0;
  std::vector<Math> operands;  ///< `log` has its base first, and `root` its degree
};

struct Element {
  Place place;
  std::string id;
  std::string name;
};

struct Function : Element {
  std::vector<std::string> arguments;
  std::optional<Math> body;
};

/// A parameter, the size of a compartment, or a stoichiometry that has an id.
struct Quantity : Element {
  std::optional<double> value;
  std::string unit;
  bool is_constant = false;
};

struct Species : Quantity {
  std::string compartment;
  bool value_is_amount = false;  ///< Otherwise `value` is a concentration
  bool id_is_amount = false;     ///< Likewise for its id in formulas
  bool is_boundary = false;      ///< Reactions do not change it
  std::string conversion_factor;
};

struct Participant {
  Place place;
  std::string species;
  bool is_product = false;
  std::optional<Math> stoichiometry;
};

struct Reaction : Element {
  std::vector<Participant> participants;
  std::vector<Quantity> parameters;  ///< Local to `rate`
  std::optional<Math> rate;
  bool is_reversible = false;
  bool is_fast = false;
};

struct Assignment {
  std::string target;
  Math value;
};

struct Event : Element {
  Math trigger;
  bool was_true = true;  ///< Its trigger, before the start
  bool is_persistent = true;
  bool uses_trigger_values = true;
  std::optional<Math> delay;
  std::optional<Math> priority;
  std::vector<Assignment> assignments;
};

struct Constraint {
  Math condition;
  std::string message;
};

/// Rules, assignments and events without math are left out, as SBML gives them no effect.
struct Description : Element {
  std::string time_unit;
  std::vector<Function> functions;
  std::vector<Quantity> parameters;
  std::vector<Quantity> compartments;
  std::vector<Species> species;
  std::vector<Quantity> stoichiometries;
  std::vector<Reaction> reactions;
  std::vector<Assignment> initial_assignments;
  std::vector<Assignment> assignment_rules;
  std::vector<Assignment> rate_rules;
  std::vector<Math> algebraic_rules;
  std::vector<Event> events;
  std::vector<Constraint> constraints;
};

/// Why a file cannot be imported. It is thrown on both sides of the plug-in's boundary, but not across it.
struct Refusal {
  Place place;
  std::string message;
  std::string hint;
};

/// Gives the text, in UTF-8, of a file that holds submodels.
using Opener = std::function<std::variant<std::string, Refusal>(const std::string& path)>;

/// What the plug-in exports, under the name `kRead`. `xml` is in UTF-8, whatever it declares, and
/// comes from the absolute `path`.
using Read = void(const std::string& xml, const std::string& path, const Opener& open,
                  std::variant<Description, Refusal>& result);
inline constexpr const char* kRead = "orrery_read_sbml";

}  // namespace orrery::sbml
