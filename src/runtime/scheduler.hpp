#pragma once

#include <array>
#include <optional>

#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// Gives the schedule of each run of one model. It works that out again only when a setting has changed.
class Scheduler {
 public:
  /// The model and the store must outlive it.
  Scheduler(const model::Model& model, model::Store& store);

  /// A `span` stands in for TMAX, under the same rule and steps. Throws if the settings do not describe a
  /// run.
  const Schedule& next(std::optional<double> span = {}) {
    if (!is_current(span)) renew(span);
    schedule_.start = system_.time.value;
    return schedule_;
  }

 private:
  struct Setting {
    const model::Symbol* symbol;
    model::Symbol::Kind kind = {};
    double value = 0;
  };

  bool is_current(std::optional<double> span);
  void renew(std::optional<double> span);

  const model::Model& model_;
  model::Store& store_;
  Traits traits_;
  SystemVariables system_;
  Schedule schedule_;

  // What the schedule was made from.
  std::optional<model::Rule> rule_;
  std::optional<double> span_;
  Setting step_;
  std::array<Setting, 6> others_;
};

}  // namespace orrery::runtime
