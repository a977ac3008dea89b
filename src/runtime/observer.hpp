#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "syntax/segment.hpp"

namespace orrery::runtime {

/// One number of each output row.
struct Column {
  using Role = model::Output::Label::Role;

  std::string label;
  Role role = Role::Value;
  std::size_t item = 0;      ///< Its place in the list as written
  std::size_t position = 0;  ///< Its place in a row
};

struct OutputList {
  const syntax::Output* statement = nullptr;  ///< Null for the histories that the Request asked for
  std::vector<Column> columns;
  std::size_t unlisted = 0;  ///< See model::Output
};

struct RunStart {
  double start = 0;
  double end = 0;
  bool continued = false;  ///< It goes on from where the last run ended
  std::size_t row_width = 1;
  std::span<const OutputList> lists;
  bool adjoins = false;  ///< It starts when the same segment's last run ended, even if it starts afresh
};

/// What a value was at a step between two rows.
struct Peak {
  std::size_t rows_before = 0;  ///< Among those that are delivered next
  double time = 0;
  double value = 0;

  bool operator==(const Peak&) const = default;
};

enum class Ending { Complete, Terminated, Paused };

/// Receives what a run produces, always on the thread that called it.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void begin(const RunStart& run) = 0;
  /// Whole rows, each starting with t.
  virtual void rows(std::span<const double> values) = 0;
  /// After `begin`: whether the run is drawn against time. If not, what only such a plot needs is left out.
  [[nodiscard]] virtual bool is_drawing() const { return false; }
  /// Of the value at that position in a row. They come in order, before the rows that they lie among.
  virtual void peaks(std::size_t /*position*/, std::span<const Peak> /*peaks*/) {}
  /// At the end of a run, for each SHOW that it reached. `columns` is 0 if the statement gives none.
  virtual void show(const model::Symbol& array, std::size_t columns) = 0;
  /// Up to `rows` rows of `columns` values for `recover`, without their times.
  virtual std::vector<double> recover(std::size_t columns, std::size_t rows, syntax::Location where) = 0;
  virtual void warn(syntax::Location where, const std::string& message) = 0;
  /// Called every few milliseconds. False pauses the run; a later one takes it to its end.
  virtual bool proceed(double time, double fraction_done) = 0;
  /// Whether `proceed` would refuse. For work that has no time of its own to report.
  [[nodiscard]] virtual bool is_interrupted() const { return false; }
  /// About how far t may advance between two calls of `proceed`.
  [[nodiscard]] virtual double stretch() const { return std::numeric_limits<double>::infinity(); }
};

}  // namespace orrery::runtime
