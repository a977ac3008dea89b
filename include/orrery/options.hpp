#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

class Job;

/// All give the same results. Auto starts in the interpreter, and changes to native code when that pays.
enum class Engine { Auto, Interpret, Compile };

/// Drand48 is DESIRE's, for reproducing published figures.
enum class Generator { Default, Drand48 };

/// How a program reaches its surroundings. Each may be left empty.
/// They are called on the thread that runs the session, and what they throw ends the run.
struct Callbacks {
  /// Printed output, with its own line ends. It also collects in `Session::output`.
  std::function<void(std::string_view text)> print;
  /// A warning or a note, in the form of `Error::what`.
  std::function<void(std::string_view text)> warn;
  /// Called every few milliseconds of a simulation run, with t and the share of that run that is done.
  std::function<void(double time, double fraction_done)> progress;
  /// Called now and then while the script runs, and with `progress`. The figures may be read meanwhile.
  std::function<void()> heartbeat;
  /// A line on how `minimize` is getting on, which replaces the last. Empty when it is done.
  std::function<void(std::string_view line)> status;
  /// The answer to `input`, or nothing if there is none.
  std::function<std::optional<std::string>(std::string_view prompt)> read_line;
  /// Runs the line of an `sh` statement in `folder`, and returns its exit status. Without it `sh` is an
  /// error.
  std::function<int(const std::string& line, const std::filesystem::path& folder)> shell;
  /// Whether the program may open a file. Without it every file is allowed.
  std::function<bool(const std::filesystem::path& file, bool for_writing)> may_open;
  /// The compiler's intermediate forms, as each is built. Unlike the others, a worker thread may call it.
  std::function<void(std::string_view stage, std::string_view text)> show_ir;
  /// The text to take for a file that the program includes, such as an editor's, or nothing to read the file.
  std::function<std::optional<std::string>(const std::filesystem::path& file)> included_text;
};

/// A curve to draw besides those that the program asks for. Each name is a scalar or, as in "x[3]", an
/// element.
struct Curve {
  std::string x = "t";
  std::string y;
  bool apart = false;  ///< Against t, it joins the program's first time plot unless this is set
  /// With a value for x and y, it is a run from that point, on each `portrait` of those two states.
  std::optional<std::array<double, 2>> start;
};

/// A column of a table that stands in for a file.
struct Column {
  std::string name;
  std::vector<double> values;  ///< NaN is a missing value
  bool holds_dates = false;    ///< As days since 1970
  bool is_index = false;       ///< It labels the rows, so it is no part of a matrix
};

struct Options {
  /// The script's first assignment to each name takes this value instead.
  std::map<std::string, double> parameters;
  /// Likewise, but the model runs as replicas, and each takes one value of each name.
  std::map<std::string, std::vector<double>> sweep;

  Engine engine = Engine::Auto;
  int threads = 0;           ///< 0 is all cores
  std::string cpu;           ///< The processor to compile for, such as "x86-64-v3". Empty is this machine's
  const Job* job = nullptr;  ///< Splits the replicas over its ranks
  /// Where replicas run: "cpu", "opencl", or a choice among `devices()` such as "opencl:1".
  std::string device = "cpu";
  Generator generator = Generator::Default;
  std::optional<std::uint64_t> seed;

  double speed = 0;  ///< Paces runs to the wall clock, in units of t per second. 0 is as fast as possible

  bool figures = true;        ///< Whether to draw. Figures take bounded memory
  bool histories = false;     ///< Whether to keep every sample in memory
  std::filesystem::path csv;  ///< Streams every sample to this file, which appears on `Session::close_files`
  /// Scalar variables to record, besides those in the segments' output lists.
  std::vector<std::string> record;
  /// Unless it is empty, `csv` and the histories take these variables alone, in this order.
  std::vector<std::string> columns;
  std::vector<Curve> curves;
  /// Whether a segment without an output list records every scalar that it computes.
  bool record_unlisted = false;

  Callbacks callbacks;
};

}  // namespace orrery
