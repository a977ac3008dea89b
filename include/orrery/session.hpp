#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/error.hpp"
#include "orrery/options.hpp"
#include "orrery/results.hpp"

namespace orrery {

/// Such as "0.2.0".
std::string_view version();

enum class Status {
  Finished,
  Stopped,  ///< At a STOP statement or, in `Session::step`, by `term`
  Paused,   ///< By `Session::interrupt`
};

/// The simulation run that `Session::go` would take up again.
enum class PausedRun {
  None,
  AtOneTime,
  Scattered,  ///< Its replicas, or the elements of its arrays, have come to different times
};

namespace script {
class Snapshot;
}

/// A model's state at one instant: variables, time, delays, clocks and random streams. It never changes, so
/// copies are cheap and threads may share it.
class Snapshot {
  friend class Session;
  explicit Snapshot(std::shared_ptr<const script::Snapshot> copy) : copy_(std::move(copy)) {}

  std::shared_ptr<const script::Snapshot> copy_;
};

/// A program and its live state.
///
///     auto session = orrery::Session::load("servo.src", {.parameters = {{"gain", 3}}});
///     session.run();
///     double error = session.get("error");
///     session.save_plot("servo.svg");
///
/// Faults throw Error, and leave the variables as they were at that moment. Sessions share nothing, and each
/// is for one thread at a time, except for `interrupt` and `set_speed`.
class Session {
 public:
  /// Reads and checks a program. Nothing runs yet.
  static Session load(const std::filesystem::path& file, Options options = {});
  /// `name` appears in messages, and the program's own file names are relative to its folder.
  static Session from_text(std::string text, Options options = {}, std::string name = "program");

  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  // Running

  /// Adds to `Options::parameters`, from the next `run` on. An unknown name is an error there.
  void set_parameter(const std::string& name, double value);
  /// Replaces all of `Options::parameters`, or `Options::curves`, likewise.
  void set_parameters(std::map<std::string, double> parameters);
  void set_curves(std::vector<Curve> curves);
  /// Replaces `Options::sweep`, likewise.
  void set_sweep(std::map<std::string, std::vector<double>> sweep);
  /// From now on, a TABLE statement that names `file` takes these columns, and opens no file.
  void set_table(const std::string& file, std::vector<Column> columns);
  /// Runs the script from its start. If it ran before, variables, figures, histories and output start afresh,
  /// but nothing is compiled again unless a declaration has changed.
  Status run();
  /// Goes on after a STOP or a pause; a paused simulation run keeps its end time. After an error it tries
  /// that statement again.
  Status go();
  /// Runs one line of statements, such as "gain = 3 | drun", on the live state. An expression is printed.
  Status execute(std::string line);
  /// The same, and the pictures of `portrait`, `bode` and the like follow the parameters that it changes.
  Status steer(std::string line);
  /// Pauses the three above soon. Safe from another thread or a signal handler.
  void interrupt();
  /// Changes `Options::speed` at once. Safe from another thread.
  void set_speed(double speed);
  /// Makes `Callbacks::progress` come about every `span` of t, or for 0 after each step, so that it can
  /// interrupt at a chosen time. While that is finite, variables and statistics keep up with a single run.
  void set_progress_span(double span);
  /// Whether to print each statement as it runs.
  void set_tracing(bool on);
  /// Whether `go` has statements left.
  [[nodiscard]] bool can_go() const;
  [[nodiscard]] PausedRun paused_run() const;
  /// "FILE:LINE:COLUMN" of the statement at which the script stopped, paused or failed.
  [[nodiscard]] std::string position() const;
  /// Puts `Options::csv` in place, and the files that a stopped script still has connected.
  void close_files();
  /// Gives up the files that the script has connected, and leaves those that they would replace.
  void discard_files();

  // Stepping from a host's loop

  /// Like `run`, but waits before the first `drun` of the unlabelled segment. `go` would carry on from there.
  void start();
  /// Advances the unlabelled segment by `span` of t, as a continued run under the program's rule and steps.
  Status step(double span);
  /// Not possible while a simulation run is paused.
  [[nodiscard]] Snapshot snapshot() const;
  /// Goes back to a snapshot of this or another session of the same program. The script keeps its place.
  void restore(const Snapshot& snapshot);

  // Variables

  /// The real variables in order of appearance, and then the complex ones.
  [[nodiscard]] std::vector<Variable> variables() const;
  /// In order of appearance. They are known before the script runs.
  [[nodiscard]] std::vector<Constant> constants() const;
  /// The names from which the script takes a size, a count, a subscript or a seed.
  [[nodiscard]] std::set<std::string> whole_numbers() const;
  /// The scalars that `fit` and `minimize` have found since the script started.
  [[nodiscard]] const std::map<std::string, double>& fitted() const;
  /// The scalars that the latest line of `execute` has assigned, with the values that it gave them.
  [[nodiscard]] const std::map<std::string, double>& assigned() const;
  [[nodiscard]] Variable variable(std::string_view name) const;
  /// A scalar's value.
  [[nodiscard]] double get(std::string_view name) const;
  /// The value of a plain real scalar among `variables`. For any other name it gives nothing, and no Error.
  [[nodiscard]] std::optional<double> find_number(std::string_view name) const;
  /// Sets an existing scalar, or every element of an array.
  void set(std::string_view name, double value);
  /// Sets an existing array, which must have as many elements.
  void set(std::string_view name, std::span<const double> values);

  // Results

  /// What the program has printed. Of a very long text, the start and the end are kept.
  [[nodiscard]] std::string output() const;
  /// Empty without `Options::histories`.
  [[nodiscard]] const std::vector<History>& histories() const;
  /// The same, to keep beyond the next run. For long ones this is quicker than a vector's own copy.
  [[nodiscard]] std::vector<History> copy_histories() const;
  /// Of a long sequence of figures, the first and the latest few.
  [[nodiscard]] std::vector<Figure> figures() const;
  [[nodiscard]] std::size_t omitted_figures() const;
  /// Those of `Options::curves` whose variables no run has had so far.
  [[nodiscard]] std::vector<Curve> undrawn_curves() const;
  [[nodiscard]] Statistics statistics() const;
  /// The program's text.
  [[nodiscard]] const std::string& listing() const;
  /// The headings, the prose and the places of `figures`, in order. The figures' parts have no text.
  [[nodiscard]] std::vector<ReportPart> outline() const;
  /// One self-contained HTML page with the figures, the parameters, the output, the diagrams and the listing.
  [[nodiscard]] std::string report() const;
  /// A block of the program or the library, as SVG.
  [[nodiscard]] std::string diagram(const std::string& block) const;
  /// The part of a report that shows the program's own blocks. Empty if it has none.
  [[nodiscard]] std::vector<ReportPart> diagrams() const;
  /// Serves a diagram editor, in JSON: draws a diagram, or gives the text that a gesture would make of the
  /// program. src/diagram/protocol.hpp describes the form.
  [[nodiscard]] std::string serve_diagram(const std::string& request) const;

  // Files. Each replaces an earlier file only once it is complete.

  /// Throws Error if `file` is one that the program reads or writes. `Options::csv` has been checked.
  void check_spares_program(const std::filesystem::path& file) const;
  /// One JSON object: numbers at full precision, arrays as nested lists, and null for what is not finite.
  void save_variables(const std::filesystem::path& file) const;
  /// All figures, as a grid in an SVG or PNG or as the pages of a PDF. This needs gnuplot.
  void save_plot(const std::filesystem::path& file) const;
  void save_report(const std::filesystem::path& file) const;

 private:
  struct State;
  explicit Session(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace orrery
