#pragma once

#include "diagram/catalogue.hpp"
#include "diagram/sheet.hpp"

namespace orrery::diagram {

/// Something that can be added to a diagram.
struct Entry {
  std::string name;
  std::string group;
  std::string help;
  Part::Kind kind = Part::Kind::Formula;  ///< Only ports, scopes and frames need theirs
  std::string text;                       ///< Its expression or statement, unless it is a block
  const syntax::Block* block = nullptr;
};

/// The basic parts, the program's blocks other than `sheet`, and the library's.
std::vector<Entry> palette(const Catalogue& catalogue, const std::string& sheet);

/// `?` for what is to be wired, and a useful value for each parameter of the library.
std::string default_argument(const syntax::Block& block, const std::string& input);

}  // namespace orrery::diagram
