#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/atomic_file.hpp"

namespace orrery::io {

/// Streams a table of numbers, at full precision. The file appears on `commit`.
class CsvWriter {
 public:
  explicit CsvWriter(std::filesystem::path path, syntax::Location where = {});

  /// Starts a table, after an empty line if one came before. A spreadsheet reads every label as text.
  void header(std::span<const std::string> labels);
  /// NaN, which stands for no value, leaves its cell empty.
  void row(std::span<const double> values);
  /// Some columns, at least one, of a table that is stored row by row.
  void rows(std::span<const double> values, std::size_t width, std::span<const std::size_t> columns);
  void commit() { file_.commit(); }

 private:
  AtomicFile file_;
  std::string text_;
  std::vector<std::size_t> all_columns_;
  bool started_ = false;
};

}  // namespace orrery::io
