#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "diagram/geometry.hpp"
#include "diagram/tokens.hpp"

namespace orrery::diagram {

inline constexpr int kNone = -1;
inline constexpr std::size_t kMostParts = 2000;

/// A port of a part, both by their numbers.
struct Terminal {
  int part = kNone;
  int port = 0;

  bool operator==(const Terminal&) const = default;
};

/// A place where an input is written. In `x[2]` the name is less than the whole.
struct Mention {
  Span name;
  Span whole;
};

struct Input {
  enum class State {
    Open,
    Wired,
    Value,  ///< A parameter: an expression without signals
    Spare,  ///< For one more wire, which it does not need
  };

  State state = State::Open;
  std::string label;
  std::string text;  ///< The signal's name, or the value
  /// A formula may read a signal several times. A block's output that has the signal's own name has none.
  std::vector<Mention> mentions;
  Terminal source;
  bool is_nested = false;  ///< Its source is written here, as an expression
};

struct Output {
  std::string label;
  std::string signal;
  std::vector<Span> definitions;  ///< Empty if the text gives the signal no name
  bool is_captioned = false;      ///< The name is shown on its wire
};

/// An equation, an operation within one, a port of the block, or a section.
struct Part {
  enum class Kind {
    Input,
    Output,
    Constant,
    Copy,
    Gain,
    Sum,
    Product,
    Block,
    Function,
    Formula,
    Scope,
    Frame
  };

  [[nodiscard]] bool is_nested() const { return host != kNone; }
  [[nodiscard]] bool is_port() const { return kind == Kind::Input || kind == Kind::Output; }
  [[nodiscard]] bool fits_in_frame() const {
    return !is_port() && kind != Kind::Scope && kind != Kind::Frame;
  }

  Kind kind = Kind::Formula;
  std::string id;
  std::string title;
  std::string setting;  ///< What the user edits: a gain, a formula, or the signs of a sum
  std::string block;    ///< That it calls, if that has a diagram of its own
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  int host = kNone;  ///< The part within whose expression it is written
  int frame = kNone;
  bool is_opaque = false;  ///< A whole statement, which is not taken apart
  std::string problem;

  Span span;       ///< Its expression, a frame's first line, or a port's name
  Span bracketed;  ///< The same, with any brackets
  Span statement;
  Span factor;                       ///< Of a gain, if that is written as one
  std::vector<Span> signs;           ///< Before each input of a sum or product; the first may be empty
  std::vector<std::size_t> anchors;  ///< Characters that stay with it through edits

  Place place;
  bool is_placed = false;
};

struct Wire {
  Terminal from;
  Terminal to;
  std::vector<Point> route;
  std::optional<Point> junction;  ///< Where it leaves an earlier wire of its signal
  bool is_in_loop = false;
};

/// The diagram of one block or segment.
struct Sheet {
  [[nodiscard]] int find(std::string_view id) const;
  [[nodiscard]] const Output& source_of(const Wire& wire) const {
    return parts[wire.from.part].outputs[wire.from.port];
  }

  std::string name;
  bool is_segment = false;
  bool is_own = true;  ///< It is in the program's own file, and so can be changed
  std::string lock;    ///< Why parts cannot be added, wired or removed, if they cannot
  std::string note;    ///< On algebraic loops
  std::vector<Part> parts;
  std::vector<Wire> wires;

  const Tokens* tokens = nullptr;
  Span span;
  std::size_t end = 0;       ///< Where a block's `end` starts, or a segment's last line ends
  std::vector<Span> layout;  ///< The lines of the comment that gives positions
};

inline int Sheet::find(std::string_view id) const {
  const auto found = std::ranges::find(parts, id, &Part::id);
  return found != parts.end() ? static_cast<int>(found - parts.begin()) : kNone;
}

}  // namespace orrery::diagram
