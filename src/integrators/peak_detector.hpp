#pragma once

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// Notes the extremes that plotted values reach between two rows of output, as an oscilloscope's peak
/// detection does. It evaluates them in variables of its own, so the run cannot tell that it is there.
class PeakDetector {
 public:
  explicit PeakDetector(Emitter& emitter);

  /// Before a step.
  void look();
  /// Whether a step is long enough for the plot to show what happens within it.
  [[nodiscard]] Value would_look_along(const Value& length) const;
  void open_step();
  /// Along the polynomial of a step that holds `until` some time, up to the `next` instant. It moves states.
  void look_along(const Value& until, const Value& next);
  /// After a step, if a value may be about to jump.
  void look_before_jump(const Value& ends_step);
  /// Before a row of output.
  void close_record();
  [[nodiscard]] Value has_room() const;

 private:
  [[nodiscard]] bool is_idle() const { return values_.empty(); }

  Emitter& e_;
  Peaks& peaks_;
  passes::Slice evaluation_;
  std::vector<ir::Expr> values_;
  std::vector<char> is_read_;  ///< By variable
  int parts_passed_ = 0;       ///< Of the open step
  int closing_time_ = 0;       ///< Of the open record, from the start of the run
};

}  // namespace orrery::integrators
