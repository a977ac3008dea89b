#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "frontend/missing.hpp"
#include "script/channels.hpp"
#include "script/control/frame.hpp"
#include "script/control/landmarks.hpp"
#include "script/input/dates.hpp"
#include "script/interpreter.hpp"
#include "script/output/recorder.hpp"
#include "script/plots/graphics.hpp"

namespace orrery::algebra {
class Fourier;
}

namespace orrery::script {

/// An expression that `input` has read.
struct Entry {
  explicit Entry(std::string text)
      : source{"input", std::move(text)}, expr(syntax::parse_expression(source)) {}

  syntax::Source source;
  syntax::Expr expr;
};

struct CompiledLoop;
class Picture;

/// A value that the script's first assignment to a name takes instead of its own.
struct Override {
  [[nodiscard]] bool applies_to(const syntax::Expr& other) const {
    return target == nullptr || target == &other;
  }

  std::string name;
  double value = 0;
  const syntax::Expr* target = nullptr;  ///< The first, once it has been reached
  model::Symbol* preset = nullptr;       ///< A system variable that the script never assigns
};

/// Everything that the statements of one program share. It outlasts restarts, and so do the trees, models and
/// compiled code that refer to it.
struct Session {
  /// A command of the program or of a console line.
  struct Place {
    const syntax::Program* program = nullptr;
    std::size_t command = 0;

    [[nodiscard]] const syntax::Command& operator*() const { return program->script[command]; }
    bool operator==(const Place&) const = default;
  };

  Session(syntax::Program parsed, Host& host, Options chosen);
  /// Takes other options, for which all statements are resolved again. Changes nothing if it throws.
  void configure(Options chosen);
  /// Forgets all that the script has done, and goes back to its first command.
  void restart();

  // While a statement is resolved, these three note what it relies on.
  /// A dummy argument of `scope`, or else the global variable, which may be undefined.
  Variable variable(std::string_view name, const Scope& scope);
  /// The FUNCTION of that name, or null. `name` must be part of a syntax tree.
  const syntax::Function* function(const std::string& name);
  void assume(std::function<bool()> test) const {
    if (assumptions != nullptr) assumptions->add(std::move(test));
  }
  /// Makes each statement check its assumptions before it next runs.
  void names_changed() { ++epoch; }

  /// Makes later runs record what `history` needs in this text.
  void watch_histories(const syntax::Source& text);
  /// Makes later runs record a number, without showing it.
  void record_unseen(const std::string& name);
  /// Makes all statements and models allow for missing values from now on.
  void admit_missing();
  /// Comes before any model runs, since the script may have changed a table that it bridges.
  void renew_bridges() {
    if (workspace.has_missing) frontend::renew_bridges(workspace);
  }

  /// That of the name which `target` assigns, or null.
  Override* override_of(const syntax::Expr& target);
  /// The segment that `drun label` runs.
  [[nodiscard]] const syntax::Segment& segment(const std::string& label, syntax::Location where) const;
  const Landmarks& landmarks_of(const syntax::Program& text) {
    return landmarks.try_emplace(&text, text).first->second;
  }
  /// Whether a study is trying a point, which is neither drawn nor recorded.
  [[nodiscard]] bool is_in_trial() const;
  /// Counts a statement. False if the interpreter has something to do before the next.
  bool may_go_on() {
    return --statements_to_heartbeat > 0 && !signals.jump && !signals.halt &&
           !interrupted.load(std::memory_order_relaxed);
  }
  void forget_interruption() { interrupted.store(false, std::memory_order_relaxed); }

  // The simulator refers to syntax trees, so they come first and stay.
  const syntax::Program program;
  const std::filesystem::path path = program.sources.front()->name;
  std::deque<syntax::Program> console_lines;
  std::deque<Entry> entries;
  std::map<const syntax::Program*, Landmarks> landmarks;
  std::map<std::pair<const void*, std::string>, syntax::Statement> renamed;  ///< See Export

  Host& host;
  Options options;
  std::vector<Override> overrides;  ///< In the order of their names
  frontend::Workspace workspace;
  simulator::Simulator simulator;
  std::map<const syntax::Command*, std::vector<std::shared_ptr<CompiledLoop>>> loops;
  std::atomic<bool> interrupted = false;
  Pace pace;
  Channels channels;
  std::uint64_t epoch = 1;  ///< Within one, names keep their meanings
  Dates dates{*this};
  LastRun last_run{workspace};
  Graphics graphics;
  Recorder recorder;

  std::uint64_t starts = 0;
  Assumptions* assumptions = nullptr;  ///< Of the statement that is being resolved
  /// What one step from a host leaves for the next.
  struct Stepping {
    const syntax::Segment* segment = nullptr;
    Recorder::Caller caller;
    std::uint64_t epoch = 0;
    double scale = 0;
  } stepping;

  Stack script;
  Stack* stack = &script;  ///< The one that is running
  // Trees own these, and share them through here.
  std::map<std::size_t, std::weak_ptr<ir::Memory>> matrix_rooms;
  std::map<std::size_t, std::weak_ptr<algebra::Fourier>> transforms;  ///< By length

  // `restart` forgets the rest.
  Scope typed;  ///< The INTEGER and COMPLEX variables
  std::map<std::string, Place, std::less<>> procedures;
  std::map<std::string, double> fitted;    ///< The scalars that searches have found
  std::map<std::string, double> assigned;  ///< By the latest console line
  std::size_t data_command = 0;            ///< Where `read` goes on
  std::size_t data_item = 0;
  bool eof = false;
  bool tracing = false;
  std::vector<std::shared_ptr<Picture>> pictures;
  static constexpr int kHeartbeat = 1024;
  int statements_to_heartbeat = kHeartbeat;
  bool waits_at_run = false;  ///< Pauses the script once, before a `drun` of the unlabelled segment
  /// Completes the `drun` that was paused, should another one take its run to the end.
  std::function<void()> complete_paused;

  /// What an action asks of the loop that runs it.
  struct Signals {
    std::optional<Place> jump;  ///< Out of the running frame
    std::optional<Status> halt;
  } signals;
};

/// A command about to run, and its surroundings.
struct Context {
  [[nodiscard]] const syntax::Command& command() const { return frame.program.script[index]; }
  [[nodiscard]] Frame::Statement& statement() const { return frame.statement(index); }
  [[nodiscard]] syntax::Location where() const { return command().where; }
  [[nodiscard]] Variable variable(std::string_view name) const { return session.variable(name, frame.scope); }
  /// Resolves and evaluates a real expression, for statements whose speed does not matter.
  [[nodiscard]] double value(const syntax::Expr& expr) const;
  /// Likewise, truncated. Throws if it is below `lowest`, or too large to count with; `what` names it.
  [[nodiscard]] std::int64_t whole(const syntax::Expr& expr, std::int64_t lowest,
                                   std::string_view what) const;
  [[nodiscard]] int channel(const syntax::Expr& expr) const;
  /// The real array that `name` names.
  [[nodiscard]] model::Symbol& array(const syntax::Expr& name) const;

  Session& session;
  Frame& frame;
  std::size_t index;
};

}  // namespace orrery::script
