#pragma once

#include <optional>
#include <vector>

#include "analysis/subject.hpp"

namespace orrery::analysis {

/// One number of a model.
struct Element {
  int variable = 0;
  std::int64_t index = 0;

  auto operator<=>(const Element&) const = default;
};

struct State {
  enum class Kind {
    Integrated,  ///< Its result is its rate
    Held,        ///< By a sampled section or a difference equation. Its result is its next value
    Delayed,     ///< The value of a `delayed`. Its result is the signal that goes in
  };

  Kind kind = Kind::Integrated;
  Element element;
  syntax::Location where;
  /// If an integrated state is assigned too, as by a limit: the result that has its value after that.
  std::optional<std::size_t> assigned;
  int duration = -1;  ///< The variable that holds a delay's length
  /// Among differential equations, each evaluation renews this held value from the last, as in y = y/2 + u.
  bool is_iterated = false;
};

struct Input {
  Element element;
  bool is_parameter = false;  ///< Otherwise it is added to that signal, and starts at 0
  bool is_sampled = false;    ///< It is added in a sampled section
  bool stays_closed = false;  ///< Despite Loop::Open, as an algebraic loop passes through it
};

/// A limiter that passes on a constant in place of a signal.
struct Saturation {
  syntax::Location where;
  bool opens_loop = false;  ///< What it passes on comes back to that signal
};

/// Opened at an input signal, the model sees only the changes of the input. Those of the signal that comes
/// back are a further output.
enum class Loop { Closed, Open };

/// A long sum, such as a mean field, makes every row that reads it dense. Set apart, it is a delayed state of
/// no duration, and the Jacobian stays sparse.
enum class Sums { Inline, Apart };

/// A segment as a function without memory, from a *point* to *results*. Time stands still, white noise is 0,
/// and `when` and `at` sections do not run.
///
/// The point lists the states, integrated ones first and delayed ones last, and then the inputs. The results
/// are one for each state, then the outputs, and then the values of assigned states. Rates and outputs see
/// the held values of the point, and the sampled sections run after them. Without d/dt, outputs come last.
struct StateForm {
  StateForm(const Subject& subject, Loop loop, Sums sums);

  model::Model model;  ///< Its equations are one evaluation, in order
  int point = 0;       ///< These two are arrays of `model`, of one size
  int results = 0;
  std::size_t result_count = 0;

  std::vector<State> states;
  std::vector<Input> inputs;
  std::size_t outputs = 0;

  /// Variables in which a signal is kept apart from the input, and where they take their first values.
  std::vector<std::pair<int, Element>> copies;
  std::vector<int> constants;  ///< Held, but independent of the point
  std::vector<int> guesses;    ///< Where `solve` and algebraic loops keep their last solutions
};

/// What a hidden variable was made for.
std::string_view purpose_of(const model::Variable& variable);

}  // namespace orrery::analysis
