#include "runtime/handover.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::runtime {

void catch_up(const integrators::Arena& arena, const Schedule& schedule) {
  const integrators::Kernel& kernel = arena.kernel();
  const integrators::Controls& c = kernel.controls;
  const double elapsed = arena.at(kernel.model.signals.time) - schedule.start + arena.at(c.slack);
  const double steps = std::floor(elapsed / schedule.step + 1e-9);
  const double samples = std::floor(steps * schedule.step / schedule.interval + 1e-9) + 1;
  arena.at(c.next_sample) = samples;
  arena.at(c.sample_time) =
      schedule.start +
      std::min(std::max(samples * schedule.interval, (steps + 1) * schedule.step), schedule.span);
  arena.at(c.until_output) = schedule.output_period - 1 - std::fmod(samples - 1, schedule.output_period);
  if (!schedule.plan.clocks_steps) return;

  const integrators::Ticker& clock = c.tickers.back();
  arena.at(clock.anchor) = schedule.start;
  arena.at(clock.phase) = 0;
  arena.at(clock.ticks) = steps + 1;
  arena.at(clock.next) =
      schedule.start + (steps + 1) * arena.at(clock.numerator) / arena.at(clock.denominator);
}

}  // namespace orrery::runtime
