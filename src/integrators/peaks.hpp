#pragma once

#include <cstddef>
#include <vector>

namespace orrery::integrators {

/// The variables through which a PeakDetector hands its records to the host.
struct Peaks {
  /// A record covers a window of time between two rows. It starts with these,
  enum Head : char { kRowsBefore, kLastTime, kHeadSize };
  /// and has these for each value.
  enum Entry : char { kLast, kLowTime, kLow, kHighTime, kHigh, kEntrySize };

  [[nodiscard]] bool are_detected() const { return !positions.empty(); }
  [[nodiscard]] std::size_t record_size() const { return kHeadSize + kEntrySize * positions.size(); }

  std::vector<std::size_t> positions;  ///< Of the values in a row
  int window = 0;                      ///< Its length, which the host sets. At 0 nothing is noted
  int records = 0;
  int count = 0;    ///< Of the records that are closed
  int is_open = 0;  ///< The one after those has been begun
};

}  // namespace orrery::integrators
