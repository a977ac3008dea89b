#pragma once

#include <vector>

#include "integrators/arena.hpp"
#include "runtime/observer.hpp"

namespace orrery::runtime {

/// Hands the records of a kernel's integrators::PeakDetector to an observer.
class PeakReader {
 public:
  explicit PeakReader(const integrators::Arena& arena)
      : arena_(arena), peaks_(arena.kernel().controls.peaks) {}

  /// Switches the detector on for a run that is drawn.
  void start(double span, const Observer& observer) const {
    constexpr double kWindows = 16384;
    if (peaks_.are_detected()) arena_.at(peaks_.window) = observer.is_drawing() ? span / kWindows : 0;
  }
  /// Before the rows that the kernel has made are delivered, less the first if it `skips_row`.
  void deliver(Observer& observer, bool skips_row) {
    if (peaks_.are_detected() && arena_.at(peaks_.window) > 0) read(observer, skips_row);
  }

 private:
  void read(Observer& observer, bool skips_row);

  const integrators::Arena& arena_;
  const integrators::Peaks& peaks_;
  std::vector<Peak> found_;
};

}  // namespace orrery::runtime
