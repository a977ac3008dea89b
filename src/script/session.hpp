#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "script/channels.hpp"
#include "script/control/frame.hpp"
#include "script/control/landmarks.hpp"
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

/// What outlasts a restart of the script, so that its models need not be built and compiled again.
struct Lasting {
  Lasting(syntax::Program parsed, const engines::Settings& settings)
      : program(std::move(parsed)), simulator(workspace, settings) {}

  const Landmarks& landmarks_of(const syntax::Program& text) {
    return landmarks.try_emplace(&text, text).first->second;
  }

  void forget_interruption() { interrupted.store(false, std::memory_order_relaxed); }

  // The simulator refers to syntax trees, so they come first and stay.
  syntax::Program program;
  std::filesystem::path path = program.sources.front()->name;
  std::vector<std::string> assigned_names;  ///< Found when an override first needs them
  std::deque<syntax::Program> console_lines;
  std::deque<Entry> entries;
  std::map<const syntax::Program*, Landmarks> landmarks;
  std::map<std::pair<const void*, std::string>, syntax::Statement> renamed;  ///< See Export

  frontend::Workspace workspace;
  simulator::Simulator simulator;
  std::map<const syntax::Command*, std::vector<std::shared_ptr<CompiledLoop>>> loops;
  std::atomic<bool> interrupted = false;
  Pace pace;
};

/// Everything that the statements of one program share.
struct Session {
  /// A command of the program or of a console line.
  struct Place {
    const syntax::Program* program = nullptr;
    std::size_t command = 0;

    [[nodiscard]] const syntax::Command& operator*() const { return program->script[command]; }
  };

  Session(Lasting& lasting, Host& host, Options chosen);

  /// A dummy argument of `scope`, or else the global variable, which may be undefined.
  Variable variable(std::string_view name, const Scope& scope);
  /// The value that an override gives `target`. Each name's first target to ask has it from then on.
  std::optional<double> override_for(const syntax::Expr& target);
  /// The segment that `drun label` runs.
  [[nodiscard]] const syntax::Segment& segment(const std::string& label, syntax::Location where) const;
  /// Whether a `minimize` is trying a point, which is neither drawn nor recorded.
  [[nodiscard]] bool is_in_trial() const;

  Lasting& lasting;
  const syntax::Program& program = lasting.program;
  frontend::Workspace& workspace = lasting.workspace;
  simulator::Simulator& simulator = lasting.simulator;
  Host& host;
  Options options;
  Channels channels;
  Graphics graphics;
  Recorder recorder;

  Scope typed;  ///< The INTEGER and COMPLEX variables
  std::map<std::string, Place, std::less<>> procedures;
  std::map<std::string_view, const syntax::Expr*> overridden;
  std::size_t data_command = 0;  ///< Where `read` goes on
  std::size_t data_item = 0;
  bool eof = false;
  bool tracing = false;
  static constexpr int kHeartbeat = 1024;
  int statements_to_heartbeat = kHeartbeat;
  bool waits_at_run = false;  ///< Pauses the script once, before a `drun` of the unlabelled segment
  /// Completes the `drun` that was paused, should another one take its run to the end.
  std::function<void()> complete_paused;
  Stack script = {std::make_shared<Frame>(program)};
  Stack* stack = nullptr;  ///< The one that is running
  // Compiled statements own these, and share them through here.
  std::map<std::size_t, std::weak_ptr<ir::Memory>> matrix_rooms;
  std::map<std::size_t, std::weak_ptr<algebra::Fourier>> transforms;  ///< By length

  /// What an action asks of the loop that runs it.
  struct Signals {
    bool names_changed = false;  ///< Compiled actions are out of date
    std::optional<Place> jump;   ///< Out of the running frame
    std::optional<Status> halt;

    [[nodiscard]] bool any() const { return names_changed || jump || halt; }
  } signals;
};

/// A command about to run, and its surroundings.
struct Context {
  [[nodiscard]] const syntax::Command& command() const { return frame.program.script[index]; }
  [[nodiscard]] syntax::Location where() const { return command().where; }
  [[nodiscard]] Variable variable(std::string_view name) const { return session.variable(name, frame.scope); }
  /// Compiles and evaluates a real expression, for statements whose speed does not matter.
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
