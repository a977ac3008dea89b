#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/atomic_file.hpp"
#include "syntax/date.hpp"

namespace orrery::io {

/// Streams a table of numbers, at full precision. The file appears on `commit`.
class CsvWriter {
 public:
  struct Values {
    std::span<const double> values;
    syntax::Quantity quantity = syntax::Quantity::Number;
  };

  explicit CsvWriter(std::filesystem::path path, syntax::Location where = {});

  /// Starts a table, after an empty line if one came before. A spreadsheet reads every label as text.
  void header(std::span<const std::string> labels);
  /// Equally long columns. NaN leaves its cell empty, but a row of nothing else says NA, so that it counts.
  void columns(std::span<const Values> columns);
  /// Some columns, at least one, of a table that is stored row by row. NaN leaves its cell empty.
  void rows(std::span<const double> values, std::size_t width, std::span<const std::size_t> columns);
  void commit() { file_.commit(); }

 private:
  AtomicFile file_;
  std::string text_;
  bool started_ = false;
};

}  // namespace orrery::io
