#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "syntax/expression.hpp"

/// The statements of DYNAMIC segments, submodels and blocks.
namespace orrery::syntax {

struct Statement;

/// Every statement of the form `[keyword] target = value`, in its old spellings too.
struct Assignment {
  enum class Form { Scalar, Vector, Matrix, Dot, Average };
  enum class Effect { Assign, Derivative, Increment };

  Form form = Form::Scalar;
  Effect effect = Effect::Assign;
  Expr target;  ///< A Name or an Element
  Expr value;
  std::optional<Expr> mask;  ///< `= [mask] value`
  std::vector<Expr> limits;  ///< `; low, high`, or empty
  bool winner = false;       ///< `target^ =`
};

/// `a, b = Block(inputs)`. A call with one output is an ordinary expression.
struct MultipleAssignment {
  std::vector<Expr> targets;
  Expr call;
};

/// A statement that governs all the rest of its segment.
struct Guard {
  enum class Kind { Step, Out, Sample, If, Jacobian };

  Kind kind = Kind::Step;
  std::optional<Expr> argument;
};

struct Term {
  std::optional<Expr> condition;
};

/// How the program asks for points to be drawn, as in `with dots`.
enum class Mark { Automatic, Dots, Lines, Steps };

struct Output {
  enum class Kind { Dispt, Dispxy, DispxyPairs, Type, Stash, Recover };

  Kind kind = Kind::Dispt;
  std::vector<Expr> items;
  std::optional<Expr> channel;  ///< `type #channel`
  bool bare = false;            ///< `type ##channel`
  Mark mark = Mark::Automatic;
};

struct Show {
  std::optional<Expr> array;
  std::optional<Expr> columns;
};

struct Store {
  Expr array;
  Expr value;
};

struct Get {
  Expr target;
  Expr array;
};

struct Delay {
  bool each_step = false;  ///< `tdelay`
  Expr target;
  Expr ring;
  Expr input;
  Expr time;
};

/// `trkhld target, held = control, input`
struct TrackHold {
  Expr target;
  Expr held;
  Expr control;
  Expr input;
};

struct Learn {
  enum class Kind { Competitive, Principal, Interpolate };  ///< CLEARN, PLEARN, INTP

  Kind kind = Kind::Competitive;
  Expr output;
  Expr weights;
  Expr input;
  std::vector<Expr> parameters;  ///< Rate and criterion; rate; threshold
  bool fast = false;             ///< `crit#`
};

struct Invoke {
  std::string name;
  std::vector<Expr> arguments;
};

struct When {
  struct Capture {
    std::string name;
    Expr value;
  };

  /// What makes the body wait for its time and its turn.
  struct Wait {
    std::optional<Expr> delay;
    bool must_last = false;  ///< `for`, not `after`
    std::optional<Expr> priority;
    std::vector<Capture> captures;  ///< `with`
  };

  Expr condition;
  std::optional<Wait> wait;
  std::vector<Statement> body;
};

struct Every {
  Expr period;
  std::optional<Expr> from;
  std::vector<Statement> body;
};

struct At {
  std::vector<Expr> times;  ///< One vector or number, or a list of numbers
  std::string row;          ///< May be empty
  std::optional<Expr> condition;
  std::vector<Statement> body;
};

/// `for`, in the body of REPLICATE.
struct Loop {
  Expr variable;
  Expr first;
  Expr last;
  std::optional<Expr> step;
  std::vector<Statement> body;
};

struct Solve {
  struct Unknown {
    Expr name;                  ///< A Name or an Element
    std::optional<Expr> start;  ///< `from start`, in a block
  };

  std::vector<Unknown> unknowns;
  std::vector<Expr> residuals;  ///< The left side of each equation, less its right side
  /// Assignments between the unknowns and the equations, which the frontend has moved here.
  std::vector<Statement> definitions;
};

/// Text that does not parse. Programs keep notes where they are never reached, so it is an error only on use.
struct Invalid {
  Error error;
};

struct Statement {
  Location where;
  std::variant<Assignment, MultipleAssignment, Guard, Term, Output, Show, Store, Get, Delay, TrackHold, Learn,
               Invoke, When, Every, At, Loop, Solve, Invalid>
      node;
};

/// The statements within a section or a loop, or null.
template <class AnyStatement>
auto* body_of(AnyStatement& statement) {
  using Body =
      std::conditional_t<std::is_const_v<AnyStatement>, const std::vector<Statement>, std::vector<Statement>>;
  return std::visit(
      [](auto& node) -> Body* {
        if constexpr (requires { node.body; }) return &node.body;
        return nullptr;
      },
      statement.node);
}

struct Segment {
  Location where;
  std::string label;  ///< Empty for the unlabelled segment
  std::vector<Statement> body;
};

struct Function {
  Location where;
  std::string name;
  std::vector<std::string> parameters;
  Expr body;
};

struct Submodel {
  Location where;
  std::string name;
  std::vector<std::string> parameters;
  std::vector<Statement> body;
};

struct Block {
  Location where;
  std::string name;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Statement> body;
};

}  // namespace orrery::syntax
