#pragma once

#include <functional>

#include "engines/tiered_code.hpp"

namespace orrery::implicit {

/// Lets the caller give up a step that takes long. A brief step is always finished, so that a pause leaves no
/// trace in the results.
class Watchdog {
 public:
  struct Abandoned {};
  static constexpr double kSecondsBetweenQuestions = 0.1;

  /// Watches from now on. `may_go_on` must last until the step ends.
  void watch(const std::function<bool()>& may_go_on) {
    may_go_on_ = &may_go_on;
    stopwatch_ = {};
  }

  /// Throws Abandoned if the caller refuses.
  void poll() {
    if (may_go_on_ == nullptr || stopwatch_.seconds() < kSecondsBetweenQuestions) return;
    if (!(*may_go_on_)()) throw Abandoned();
    stopwatch_ = {};
  }

 private:
  const std::function<bool()>* may_go_on_ = nullptr;
  engines::Stopwatch stopwatch_;
};

}  // namespace orrery::implicit
