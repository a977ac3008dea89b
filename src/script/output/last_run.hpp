#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/workspace.hpp"
#include "runtime/observer.hpp"
#include "syntax/program.hpp"

namespace orrery::script {

/// Keeps the samples that `history(x)` reads, for just the names that the program asks about.
class LastRun {
 public:
  explicit LastRun(frontend::Workspace& workspace) : workspace_(workspace) {}

  /// Adds the names that a text applies `history` to, and those that the program may pass for them.
  void watch(const syntax::Source& text, const syntax::Program& program);
  /// What a run has to record for them.
  [[nodiscard]] std::vector<std::string> needs() const;
  [[nodiscard]] bool is_wanted() const { return !tracks_.empty(); }

  void begin(const runtime::RunStart& run, bool resumed);
  void add(std::span<const double> rows, std::size_t width);
  /// Puts the samples into the script's arrays. True if any of those has changed its size.
  bool publish();

 private:
  static constexpr std::size_t kNowhere = -1;

  struct Track {
    std::string name;
    syntax::Expr subject;
    model::Symbol* array;
    std::size_t position = kNowhere;  ///< In a row of the present run
    double at_start = 0;
    std::vector<double> samples;
  };

  void add_track(const syntax::Expr& subject);

  frontend::Workspace& workspace_;
  std::vector<Track> tracks_;
  std::optional<double> continued_from_;  ///< The start of a continued run, until its first row
};

}  // namespace orrery::script
