#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/csv_writer.hpp"
#include "orrery/options.hpp"
#include "orrery/results.hpp"
#include "script/host.hpp"

namespace orrery::api {

/// Keeps time histories in memory, in a CSV file, or both.
class Samples : public script::HistorySink {
 public:
  explicit Samples(const Options& options) { restart(options); }
  void restart(const Options& options);

  void begin(std::span<const std::string> labels, bool continued) override;
  void rows(std::span<const double> values, std::size_t width, std::span<const std::size_t> columns,
            double share) override;
  /// Later samples go to memory only.
  void close_file();

  [[nodiscard]] bool wanted() const { return in_memory_ || csv_; }
  [[nodiscard]] const std::vector<History>& histories() const { return histories_; }

 private:
  bool in_memory_ = false;
  std::vector<std::string> labels_;
  std::vector<History> histories_;
  std::size_t kept_ = 0;  ///< Numbers in all of them
  std::optional<io::CsvWriter> csv_;
};

}  // namespace orrery::api
