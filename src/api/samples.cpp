#include "api/samples.hpp"

#include <algorithm>
#include <cmath>

#include "io/reserve.hpp"
#include "ir/memory.hpp"

namespace orrery::api {
namespace {

constexpr double kShareOfMemory = 0.75;

/// Enough for the rest of the run, within reason: `term` may end it long before its time.
std::size_t room_for(std::size_t filled, std::size_t coming, double share) {
  constexpr double kMostGrowth = 16;
  const auto needed = static_cast<double>(filled + coming);
  const double forecast = std::fmin(static_cast<double>(coming) / share, kMostGrowth * needed);
  return static_cast<std::size_t>(std::max({needed, forecast, 2 * static_cast<double>(filled)}));
}

}  // namespace

void Samples::restart(const Options& options) {
  in_memory_ = options.histories;
  labels_.clear();
  histories_.clear();
  kept_ = 0;
  csv_.reset();
  if (!options.csv.empty()) csv_.emplace(options.csv);
}

void Samples::begin(std::span<const std::string> labels, bool continued) {
  const bool same_columns = std::ranges::equal(labels, labels_);
  if (!same_columns) labels_.assign(labels.begin(), labels.end());
  if (csv_ && !same_columns) csv_->header(labels);
  if (in_memory_ && !(same_columns && continued)) {
    histories_.push_back({labels_, std::vector<std::vector<double>>(labels.size())});
  }
}

void Samples::rows(std::span<const double> values, std::size_t width, std::span<const std::size_t> columns,
                   double share) {
  if (csv_) csv_->rows(values, width, columns);
  if (!in_memory_) return;
  const std::size_t count = values.size() / width;
  // The system would grant more than it has, and kill the process later.
  kept_ += count * columns.size();
  if (static_cast<double>(kept_ * sizeof(double)) > kShareOfMemory * ir::Memory::limit())
    throw std::bad_alloc();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::vector<double>& column = histories_.back().columns[i];
    const std::size_t filled = column.size();
    if (filled + count > column.capacity()) io::reserve(column, room_for(filled, count, share));
    column.resize(filled + count);
    for (std::size_t row = 0; row < count; ++row) column[filled + row] = values[row * width + columns[i]];
  }
}

void Samples::close_file() {
  if (!csv_) return;
  if (labels_.empty()) {
    throw syntax::Error({}, "the program made no simulation run, so there is no time history to save");
  }
  csv_->commit();
  csv_.reset();
}

}  // namespace orrery::api
