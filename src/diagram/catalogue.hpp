#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "diagram/tokens.hpp"
#include "frontend/workspace.hpp"
#include "syntax/program.hpp"

namespace orrery::diagram {

/// An array that one line of the script declares and fills for good, so that a port can show its elements.
struct ListedArray {
  std::string list;  ///< As in `[0, 1; -2, -3]`
  Span span;
};

/// What a program defines, as far as its text tells.
class Catalogue {
 public:
  explicit Catalogue(const syntax::Program& program);

  /// The names of its blocks, and then of its segments: `DYNAMIC`, or `label NAME`.
  [[nodiscard]] const std::vector<std::string>& sheets() const { return sheets_; }
  /// The program's own, or else the library's, or null.
  [[nodiscard]] const syntax::Block* block(std::string_view name) const;
  [[nodiscard]] const syntax::Segment* segment(std::string_view sheet) const;
  [[nodiscard]] const ListedArray* array(const std::string& name) const;

  [[nodiscard]] const Tokens& tokens(const syntax::Source& source) const;
  [[nodiscard]] const Tokens& own_tokens() const { return tokens(*program.sources.front()); }

  const syntax::Program& program;
  frontend::Workspace definitions;

 private:
  void note_array(std::size_t command);
  void forget_changing_arrays();

  std::vector<std::string> sheets_;
  std::map<std::string, ListedArray> arrays_;
  mutable std::map<const syntax::Source*, Tokens> tokens_;
};

/// Parses another text for the program's own file. It opens no file, but includes the same texts again.
syntax::Program with_text(const syntax::Program& program, std::string text);

}  // namespace orrery::diagram
