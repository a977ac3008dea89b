#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "diagram/sheet.hpp"
#include "syntax/program.hpp"

/// What a user can do to a diagram. Parts are known by their ids.
namespace orrery::diagram {

struct Port {
  std::string part;
  int port = 0;
};

namespace gesture {

struct Add {
  std::string entry;  ///< Of the palette
  Point at;           ///< Its centre
  Port into;          ///< The end of a wire to put it into, unless that has no part
};
struct Connect {
  Port from;
  Port to;
};
/// Changes the parameter at an input or, for kNone, the part's own setting.
struct Set {
  Port at;
  std::string text;
};
/// Names the signal at an output, or one of the block's own ports.
struct Rename {
  Port at;
  std::string name;
};
/// Parts that come to lie in a frame join it, and those that no longer do leave it.
struct Move {
  std::map<std::string, Place> places;
};
struct Delete {
  std::vector<std::string> parts;
  std::vector<Port> wires;  ///< By their ends
};
struct Copy {
  std::vector<std::string> parts;
};
struct Paste {
  std::string text;
  Point at;  ///< The top left corner
};
struct Group {
  std::vector<std::string> parts;
  std::string name;
};
/// Forgets all positions.
struct Tidy {};

}  // namespace gesture

using Gesture = std::variant<gesture::Add, gesture::Connect, gesture::Set, gesture::Rename, gesture::Move,
                             gesture::Delete, gesture::Copy, gesture::Paste, gesture::Group, gesture::Tidy>;

struct Outcome {
  std::string text;  ///< Of the program
  std::string clipboard;
  std::vector<std::string> selection;
  std::map<std::string, std::string> signals;  ///< The new names of those that have changed; empty if gone
};

/// Throws syntax::Error with the reason if it cannot be done.
Outcome perform(const Gesture& gesture, const syntax::Program& program, const std::string& sheet);

}  // namespace orrery::diagram
