#pragma once

#include <vector>

#include "integrators/arena.hpp"
#include "model/evaluator.hpp"
#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// Sets an arena's controls, clocks and settings for the start of a run, in every lane.
class Starter {
 public:
  Starter(const integrators::Arena& arena, const model::Store& store)
      : arena_(arena), evaluate_(arena.kernel().model, store) {}

  void start(const Schedule& schedule);
  /// The part of `start` that follows the script's variables: settings and clocks.
  void read_settings(const Schedule& schedule);

 private:
  struct Ticks {
    double period;
    double from;
  };

  void evaluate_settings();
  void start_clock(std::size_t number, const Schedule& schedule) const;

  const integrators::Arena& arena_;
  model::Evaluator evaluate_;
  bool has_values_ = false;
  std::vector<std::pair<int, double>> settings_;
  std::vector<Ticks> clocks_;
};

}  // namespace orrery::runtime
