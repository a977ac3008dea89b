#pragma once

#include <algorithm>
#include <array>

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// Ends a run whose steps have collapsed for good, as they do on a jump that chatters and is no switch.
class StallDetector {
 public:
  explicit StallDetector(Emitter& emitter)
      : e_(emitter), steps_(e_.control()), covered_(e_.control()), longest_(e_.control()) {}

  /// Not if the derivatives have no way to jump.
  static bool is_needed(const Emitter& emitter) {
    using enum ir::Op;
    bool may_jump = !emitter.model.zero_crossings.empty();
    for (const ir::Assignment* equation : emitter.slices.stage) {
      visit(equation->value, [&](const ir::Expr& expr) {
        const bool divides = expr->op == Divide && expr->operands[1]->kind != ir::Node::Kind::Constant;
        may_jump = may_jump || divides ||
                   std::ranges::count(std::array{Select, Floor, CopySign, Atan2, Pow}, expr->op) > 0;
      });
    }
    return may_jump || !emitter.plan.named;
  }

  void note_step(const Value& start, const Value& finish) {
    constexpr double kStepsPerReview = 1e6;
    e_.increase(steps_);
    e_.increase(covered_, finish - start);
    e_.set(longest_, max(e_.get(longest_), finish - start));
    e_.when(e_.get(steps_) >= kStepsPerReview, [&] {
      // With a `term`, TMAX may lie far beyond the real end.
      const Value length = e_.kernel.storage[e_.signals.stop].written ? finish - e_.get(e_.signals.start)
                                                                      : e_.get(e_.signals.span);
      // A run that is merely long has many steps too, but they have not shrunk.
      const Value shortest = min(max(1e-4 * e_.get(longest_), 1e-11 * length), 1e-9 * length);
      e_.set_status(e_.get(covered_) < kStepsPerReview * shortest, Status::StepTooSmall);
      e_.set(steps_, 0.0);
      e_.set(covered_, 0.0);
    });
  }

 private:
  Emitter& e_;
  int steps_;
  int covered_;
  int longest_;
};

}  // namespace orrery::integrators
