#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "syntax/segment.hpp"

/// The statements of the experiment protocol. `go to` may enter or leave any loop, so a script is a flat
/// list in which each statement that opens or closes a structure names its partner.
namespace orrery::syntax::command {

struct Assign {
  Expr target;
  Expr value;
};

/// A Vector, DOT, AVG or MATRIX statement; it holds an Assignment.
struct Algebra {
  Statement statement;
};

struct Declare {
  enum class Type { Array, State, Integer, Complex };
  /// `a[n]`, `a[n] + b[m] = whole` or `A[n, m] = whole`
  struct Item {
    std::vector<Expr> parts;
    std::optional<Expr> whole;
  };

  Type type = Type::Array;
  std::vector<Item> items;
};

/// Its partner is its Else, or without one its Proceed.
struct If {
  Expr condition;
};
struct Else {};
struct Proceed {};

struct For {
  Expr variable;
  Expr first;
  Expr last;
  std::optional<Expr> step;
};
struct Next {};

struct While {
  Expr condition;
};
struct EndWhile {};

struct Repeat {};
struct Until {
  Expr condition;
};

/// Its partner opens the loop or procedure that it leaves.
struct Exit {};

struct Procedure {
  std::string name;
  std::vector<std::string> values;
  std::vector<std::string> references;
};

/// Closes a Procedure or a Study.
struct End {};

struct Call {
  std::string name;
  std::vector<Expr> values;
  std::vector<Expr> references;
};

struct Label {
  std::string name;
};

/// A bare Name is a label, and any other expression a line number.
struct GoTo {
  Expr place;
};

struct Data {
  std::vector<Expr> values;
};

struct Read {
  std::vector<Expr> targets;
};

struct Restore {
  std::optional<Expr> place;  ///< As in GoTo
};

struct Write {
  enum class Format { Decimal, Octal, Hexadecimal, Character };
  struct Item {
    std::variant<std::string, Expr> content;
    Format format = Format::Decimal;
    char separator = 0;  ///< The comma or semicolon after it, if any
  };

  std::vector<Item> items;
  std::optional<Expr> channel;
  bool bare = false;  ///< `write ##channel`
};

struct Note {
  struct Lines {
    double first = 0;
    double last = 0;
  };

  Write text;
  std::vector<Lines> lines;  ///< `note #10, 40-60`
};

struct Input {
  std::optional<Expr> channel;
  std::vector<Expr> targets;
};

struct Connect {
  std::string file;
  bool output = false;
  Expr channel;
};

struct Disconnect {
  std::vector<Expr> channels;  ///< Empty for all
};

struct Run {
  std::string label;
  bool reset = false;  ///< `drunr`
  bool stash = true;   ///< False for `drun*`
};

struct Rule {
  std::optional<Expr> rule;  ///< A number, or a Name such as `stiff`
};

struct Seed {
  Expr value;
};

struct Fft {
  enum class Form { Forward, Inverse, Real, Convolve };

  Form form = Form::Forward;
  Expr length;
  std::vector<Expr> arrays;
};

struct Plot {
  std::vector<Expr> arguments;
  Mark mark = Mark::Automatic;
};

struct ErrorBars {
  std::vector<Expr> arguments;  ///< x, y, and the error, or the errors below and above
};

struct Contour {
  std::vector<Expr> arguments;  ///< The matrix, perhaps after its x and y
  std::vector<Expr> levels;
};

/// Text for the figures and the report, listed as for `write`.
struct Caption {
  enum class Kind { Figure, Legend, Heading, Prose };

  Kind kind = Kind::Figure;
  Write text;
};

struct Axis {
  enum class Which { X, Y, Equal };

  Which which = Which::X;
  bool logarithmic = false;
  std::vector<Expr> limits;  ///< Low and high, or empty
  Write label;
};

struct Display {
  char option = '1';  ///< The digit or letter after `display`
  std::vector<Expr> arguments;
};

struct Dump {
  std::optional<Expr> channel;
};

struct Shell {
  std::string line;
};

struct Reset {};
struct Stop {};
struct Clear {};
struct Time {};
struct Trace {};

/// A command of DESIRE's editor.
struct Housekeeping {
  std::string word;
  std::string replacement;  ///< What to do instead; empty if the command is skipped
};

struct Replicate {
  Expr count;
  std::vector<Statement> body;
};

/// A statement that works on the linearised equations of a segment.
struct Analysis {
  enum class Kind { Stability, Steady, Linearize, Bode, Margins, Follow, Portrait };

  Kind kind = Kind::Stability;
  std::string label;
  std::vector<Expr> inputs;    ///< What it varies
  std::vector<Expr> outputs;   ///< What it watches. A condition is the difference of its sides
  std::vector<Expr> settings;  ///< Frequencies, the value to follow to, or the limits of a portrait
  std::vector<Expr> results;   ///< The arrays that it declares
};

struct Eigenvalues {
  Expr real;
  Expr imaginary;
  Expr matrix;
};

/// `linspace` or `logspace`
struct Spacing {
  bool is_logarithmic = false;
  Expr array;
  Expr first;
  Expr last;
};

struct Table {
  std::string file;
  std::vector<Expr> names;  ///< Empty to take them from the header
  bool is_matrix = false;   ///< `TABLE NAME = 'FILE'`
};

struct WriteTable {
  std::string file;
  std::vector<Expr> columns;
};

/// `histogram` or `density`
struct Distribution {
  bool is_smooth = false;
  Expr sample;
  std::optional<Expr> resolution;  ///< The number of bins, or the width of the window
};

struct Grid {
  std::string file;
  Expr array;
  bool write = false;
};

/// A statement that repeats its body with other values of some variables.
struct Study {
  enum class Kind { Minimize, Fit, Influence };
  struct Variable {
    Expr name;
    std::vector<Expr> bounds;  ///< Low and high, or empty
  };

  [[nodiscard]] std::string_view word() const {
    return kind == Kind::Minimize ? "minimize" : (kind == Kind::Fit ? "fit" : "influence");
  }

  Kind kind = Kind::Minimize;
  Expr objective;  ///< The cost, the residuals or the output
  std::vector<Variable> variables;
};

}  // namespace orrery::syntax::command

namespace orrery::syntax {

struct Command {
  using Node = std::variant<
      command::Assign, command::Algebra, command::Declare, command::If, command::Else, command::Proceed,
      command::For, command::Next, command::While, command::EndWhile, command::Repeat, command::Until,
      command::Exit, command::Procedure, command::End, command::Call, command::Label, command::GoTo,
      command::Data, command::Read, command::Restore, command::Write, command::Note, command::Input,
      command::Connect, command::Disconnect, command::Run, command::Rule, command::Seed, command::Fft,
      command::Plot, command::ErrorBars, command::Contour, command::Caption, command::Axis, command::Display,
      command::Dump, command::Shell, command::Reset, command::Stop, command::Clear, command::Time,
      command::Trace, command::Housekeeping, command::Replicate, command::Analysis, command::Eigenvalues,
      command::Spacing, command::Table, command::WriteTable, command::Distribution, command::Grid,
      command::Study, Show, Function, Submodel, Block, Invalid>;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&node);
  }

  Location where;
  Node node;
  std::size_t partner = 0;  ///< The index of the other end of its structure
};

}  // namespace orrery::syntax
