#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "syntax/source.hpp"

namespace orrery::io {
struct Table;
}

namespace orrery::script {

/// All that a script needs from its front end. Calls come on the thread that runs the interpreter.
class Host {
 public:
  enum class Access { Read, Write };

  virtual ~Host() = default;

  /// The program's output, with its own line ends.
  virtual void print(std::string_view text) = 0;
  /// syntax::describe formats these.
  virtual void warn(syntax::Location where, const std::string& message) = 0;
  /// The same for what is worth knowing, but is no sign of a fault.
  virtual void remark(syntax::Location /*where*/, const std::string& /*message*/) {}
  /// The table that stands in for a file, by the name that the program gives it, or null.
  virtual const io::Table* table(const std::string& /*file*/) { return nullptr; }
  /// An entry for the notebook, from `note`.
  virtual void note(std::string_view text) { print(text); }
  /// The user's answer to `input`, or nothing if there is nobody to ask.
  virtual std::optional<std::string> read_line(std::string_view /*prompt*/) { return std::nullopt; }
  /// Called every few milliseconds of a run.
  virtual void progress(double /*time*/, double /*fraction_done*/) {}
  /// Called after each run, and now and then between other statements.
  virtual void heartbeat() {}
  /// A line on how a long statement is getting on, which replaces the last. Empty when it is done.
  virtual void status(const std::string& /*line*/) {}
  /// Sees each path, already joined to the program's folder, and returns the one to open. Throw to refuse.
  virtual std::filesystem::path resolve(const std::filesystem::path& path, Access /*access*/,
                                        syntax::Location /*where*/) {
    return path;
  }
  /// Runs the line of an `sh` statement in `folder` and returns its exit status, or nothing to refuse.
  virtual std::optional<int> shell(const std::string& /*line*/, const std::filesystem::path& /*folder*/) {
    return std::nullopt;
  }
};

/// Receives every time history in full.
class HistorySink {
 public:
  virtual ~HistorySink() = default;

  /// Starts each run that has output. The first label is "t".
  virtual void begin(std::span<const std::string> labels, bool continued) = 0;
  /// Rows of `width` values, in which `columns` are the places of the labels' values. `share` is how much of
  /// the run they cover.
  virtual void rows(std::span<const double> values, std::size_t width, std::span<const std::size_t> columns,
                    double share) = 0;
};

}  // namespace orrery::script
