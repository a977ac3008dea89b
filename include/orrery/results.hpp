#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace orrery {

namespace plot {
struct Figure;
}

/// A view of a number or array in a session, valid until the session next runs.
struct Variable {
  std::string name;
  std::vector<std::size_t> shape;  ///< Empty for a scalar
  std::span<double> values;        ///< In row-major order. Writing to them changes the variable
  bool is_complex = false;         ///< Then `shape` ends in an extra 2, for the real and imaginary parts
  bool is_replicated = false;      ///< Then the first subscript is the replica
};

/// A name to which the script first gives a plain number, so that it makes a good parameter.
struct Constant {
  std::string name;
  double value = 0;  ///< As written
  std::string file;
  int line = 0;
  int column = 0;
};

/// The samples of one simulation run, and of those that continue it.
struct History {
  std::vector<std::string> names;            ///< The first is "t"
  std::vector<std::vector<double>> columns;  ///< One for each name

  /// Throws Error if that name was not recorded.
  [[nodiscard]] const std::vector<double>& operator[](std::string_view name) const;
};

/// The part of a plot that is looked at. An axis without limits is seen whole.
struct View {
  std::optional<std::array<double, 2>> x;
  std::optional<std::array<double, 2>> y;
  bool is_zoomable = false;  ///< The viewer cannot ask again, so it gets far more than a screen can show
};

/// A plot. It shows what is drawn on it later too, so use it only on the thread that runs its session.
class Figure {
 public:
  explicit Figure(std::shared_ptr<const plot::Figure> figure) : figure_(std::move(figure)) {}

  /// Lines of UTF-8 for a terminal, in about that many characters.
  [[nodiscard]] std::string text(int columns = 80, int rows = 24, bool coloured = false) const;
  /// Axes, layers and points, for drawing elsewhere, in as much detail as a screen can show of the `view`.
  /// src/plot/web/plot.js describes the form.
  [[nodiscard]] std::string json(const View& view = {}) const;
  /// Like `save`, this needs gnuplot.
  [[nodiscard]] std::string svg() const;
  /// As SVG, PNG or PDF, by the file's extension.
  void save(const std::filesystem::path& file) const;

 private:
  std::shared_ptr<const plot::Figure> figure_;
};

/// A piece of a report.
struct ReportPart {
  enum class Kind { Heading, Prose, Figure, Omission, Output, Listing, Diagram };

  Kind kind = Kind::Prose;
  /// Of a figure, its `json`; of an omission, the number of figures that it stands for; of a diagram, its
  /// SVG.
  std::string text;
};

/// Sums over all simulation runs since the script started.
struct Statistics {
  std::uint64_t runs = 0;
  std::uint64_t steps = 0;  ///< Counted once per replica
  std::uint64_t rejected_steps = 0;
  std::uint64_t events = 0;
  double build_seconds = 0;    ///< Analysing the segments
  double compile_seconds = 0;  ///< Making native code, perhaps in the background
  double run_seconds = 0;
  bool native = false;  ///< Whether native code ran
  int vector_width = 1;
  int threads = 1;
  double busy_lanes = 1;      ///< The share of an ensemble's vector lanes that did useful work
  std::string rule;           ///< Of the last run with derivatives, if there was one
  std::string reason;         ///< Why that rule was used
  std::string device;         ///< That replicas ran on, unless it was the processor
  double device_seconds = 0;  ///< The part of `run_seconds` that its kernels took
};

/// One self-contained HTML page.
std::string report_of(std::string_view title, std::span<const ReportPart> parts);
/// Throws Error if `file` could not be written, so that a long run need not be lost to a wrong name.
void check_writable(const std::filesystem::path& file);
/// Whether writing `file` would replace `other`, under any name. Pipes and devices can be shared.
bool would_replace(const std::filesystem::path& file, const std::filesystem::path& other);
/// Writes to an open file, and waits where that would block. Returns 0, or the errno of a failure.
int write_all(int descriptor, std::string_view bytes);
/// The days since 1970 of a date such as "2024-03-01", if that is what `text` is.
std::optional<double> days(std::string_view text);
/// Replaces `file` only once all of `bytes` is written.
void write_file(const std::filesystem::path& file, std::string_view bytes);
/// Throws Error unless the extension of `file` names a picture format.
void check_picture_name(const std::filesystem::path& file);

}  // namespace orrery
