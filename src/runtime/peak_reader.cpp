#include "runtime/peak_reader.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace orrery::runtime {

void PeakReader::read(Observer& observer, bool skips_row) {
  using integrators::Peaks;
  const auto count = static_cast<std::size_t>(std::exchange(arena_.at(peaks_.count), 0));
  const std::size_t size = peaks_.record_size();
  double* const records = &arena_.at(peaks_.records);
  for (std::size_t i = 0; i < peaks_.positions.size() && count > 0; ++i) {
    found_.clear();
    for (const double* record = records; record != records + count * size; record += size) {
      const double* entry = record + Peaks::kHeadSize + i * Peaks::kEntrySize;
      const auto row =
          static_cast<std::size_t>(std::max(record[Peaks::kRowsBefore] - (skips_row ? 1 : 0), 0.0));
      const Peak last{row, record[Peaks::kLastTime], entry[Peaks::kLast]};
      std::array extremes = {Peak{row, entry[Peaks::kLowTime], entry[Peaks::kLow]},
                             Peak{row, entry[Peaks::kHighTime], entry[Peaks::kHigh]}};
      if (extremes[1].time < extremes[0].time) std::swap(extremes[0], extremes[1]);
      for (const Peak& extreme : extremes) {
        if (extreme != last && (found_.empty() || extreme != found_.back())) found_.push_back(extreme);
      }
      found_.push_back(last);
    }
    observer.peaks(peaks_.positions[i], found_);
  }
  // The open record stays open, so that what is drawn does not depend on when the kernel returns.
  if (count > 0) std::copy_n(records + count * size, size, records);
  records[Peaks::kRowsBefore] = 0;
}

}  // namespace orrery::runtime
