#pragma once

#include "runtime/context.hpp"
#include "runtime/observer.hpp"
#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// A model made ready to run, any number of times, under one Plan.
class Runner {
 public:
  virtual ~Runner() = default;
  /// Starts from the script's variables, and leaves the results in them.
  virtual Ending run(const Schedule& schedule, Observer& observer) = 0;
  [[nodiscard]] virtual bool has_members() const { return false; }
  /// Whether it is paused with its members at different times, and so can only go on as it began.
  [[nodiscard]] virtual bool is_under_way() const { return false; }

  integrators::Plan fitted;  ///< The plan as it was fitted to the prepared model
};

}  // namespace orrery::runtime
