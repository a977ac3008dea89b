#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "frontend/workspace.hpp"
#include "plot/figure.hpp"
#include "script/host.hpp"
#include "script/plots/curves.hpp"
#include "simulator/simulator.hpp"
#include "syntax/program.hpp"

namespace orrery::script {

struct Session;

struct Options {
  engines::Settings settings;
  model::Generator generator = model::Generator::SplitMix;
  /// As if the program began with `SEED n`.
  std::optional<std::uint64_t> seed;
  /// The script's first assignment to each name takes this value instead.
  std::map<std::string, double> overrides;
  /// Those of the overrides that take one value for each replica.
  std::map<std::string, std::vector<double>> sweep;
  /// Histories to record besides the segments' output lists. They reach the figures and the history sink.
  simulator::Request request;
  /// Unless it is empty, the history sink takes these values alone, in this order.
  std::vector<std::string> columns;
  std::vector<ExtraCurve> curves;     ///< Their variables must be in `request`
  plot::Document* figures = nullptr;  ///< Null draws nothing, at no cost
  HistorySink* history = nullptr;
  /// For a caller that wants only the definitions and parameters: a `drun` acts as STOP once the script,
  /// outside all procedures, has come as far as this command.
  std::optional<std::size_t> stops_at_drun;
};

enum class Status {
  Finished,
  Stopped,  ///< At a STOP statement
  Paused,   ///< By `interrupt`
};

/// Runs a program's experiment protocol. Faults throw syntax::Error, and leave every variable as it was then.
/// The host, and what the options point to, must outlive it.
class Interpreter {
 public:
  /// Throws if an override names something that the script never assigns.
  Interpreter(syntax::Program program, Host& host, Options options = {});
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  /// Goes back to the start under other options, but the same `settings`. Built and compiled models are kept.
  void restart(Options options);
  /// The same with only new `values` for overrides, all of which the options must have. Statements stay
  /// resolved.
  void restart_with(const std::map<std::string, double>& values);
  /// Starts the script, or goes on after a STOP or a pause. After an error it tries that statement again.
  Status run();
  /// Runs a console line on the live state. `run` keeps its place, unless the line jumps into the script.
  /// If the line is paused, the next `run` finishes it and no more.
  Status execute(std::string line);
  /// Continues the unlabelled segment for `span` of t.
  runtime::Ending step(double span);
  /// Pauses `run` or `execute` soon. Safe from another thread or a signal handler.
  void interrupt();
  /// Paces runs to the wall clock, in units of t per second; 0 does not. Safe from another thread.
  void set_speed(double speed);
  /// Whether to print each statement as it runs, as `trace` toggles.
  void set_tracing(bool on);
  /// Disconnects all channels, which puts their files in place. The end of the script does so too, but
  /// STOP does not: call this when the user does not go on. Files that are never disconnected are discarded.
  void close_files();

  /// The statement at which the script stopped, paused or failed.
  [[nodiscard]] syntax::Location position() const;
  /// Whether `run` has statements left.
  [[nodiscard]] bool can_resume() const;
  [[nodiscard]] const syntax::Program& program() const;
  [[nodiscard]] Session& session();
  [[nodiscard]] frontend::Workspace& workspace();
  [[nodiscard]] const engines::Totals& totals() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace orrery::script
