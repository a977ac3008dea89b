#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/script.hpp"
#include "syntax/segment.hpp"

namespace orrery::syntax {

/// A line of the script as `go to` knows it. Unnumbered lines count as 210, 220, ...
struct NumberedLine {
  double number = 0;
  Location where;
  std::size_t command = 0;  ///< The first command on or after it
};

/// A parsed file. Moving it leaves every node and Location in place.
struct Program {
  /// The segment with that label, or null.
  [[nodiscard]] const Segment* segment(std::string_view label = {}) const;

  std::vector<std::unique_ptr<const Source>> sources;  ///< The file, then those it includes
  std::vector<Command> script;
  std::vector<NumberedLine> lines;
  std::vector<Segment> segments;
};

/// Sees each path that `include` is about to read, and returns the one to open. It may throw to refuse.
using PathFilter = std::function<std::filesystem::path(const std::filesystem::path&, Location)>;
/// The text to take in place of an included file's, if there is any.
using StandIn = std::function<std::optional<std::string>(const std::filesystem::path&)>;

/// Reads a program's text. `where` is the place that asked for it.
Source read_source(const std::filesystem::path& path, Location where = {});

/// Throws the first Error, except on lines that may never be reached: those become Invalid nodes.
/// A console line is a program too. `include` looks in the folder of the source's name.
Program parse_program(Source source, const PathFilter& filter = {}, const StandIn& stand_in = {});

/// The whole text as one expression. Its locations refer to `source`.
Expr parse_expression(const Source& source);

struct Keyword {
  enum class Context { Script, Segment };

  std::string_view word;
  std::string_view form;  ///< How the statement is written; empty for DESIRE's editor commands
  Context context;
};

/// Every word that starts a statement, once for each context that has it.
std::vector<Keyword> keywords();

}  // namespace orrery::syntax
