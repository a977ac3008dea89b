#include "runtime/start.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/runner.hpp"

namespace orrery::runtime {
namespace {

/// The smallest whole number that makes `x` whole to within rounding, or 1 if there is no modest one.
double denominator_of(double x) {
  constexpr double kLargest = 1e7;
  double previous = 0;
  double current = 1;
  for (double rest = x; current < kLargest;) {
    if (std::abs(x * current - std::round(x * current)) <= 4e-16 * x * current) return current;
    rest = 1 / (rest - std::floor(rest));
    previous = std::exchange(current, std::floor(rest) * current + previous);
  }
  return 1;
}

/// Counts in whole parts of a second where it can, so that ticks of 0.02 and 0.1 meet exactly.
void start_clock(const integrators::Arena& arena, const model::Clock& clock,
                 const integrators::Ticker& ticker, const Schedule& schedule) {
  const double period = arena.kernel().model.evaluate(clock.period, "the period", clock.where);
  double from = arena.kernel().model.evaluate(clock.from, "the first tick", clock.where);
  if (!(period > schedule.span * 1e-14 && std::isfinite(period) && from >= 0)) {
    throw syntax::Error(clock.where, fmt::format("cannot tick every {:g} from {:g}", period, from),
                        "the period must be positive, and the start not negative");
  }
  double anchor = schedule.start;
  if (schedule.seamless) {
    if (std::abs(arena.at(ticker.numerator) / arena.at(ticker.denominator) - period) <= 1e-15 * period)
      return;
    anchor = arena.at(ticker.next);
    from = 0;
  }
  const auto denominator =
      static_cast<double>(std::lcm(std::llround(denominator_of(period)), std::llround(denominator_of(from))));
  const auto parts = [&](double time) {
    const double scaled = time * denominator;
    return std::abs(scaled - std::round(scaled)) <= 1e-15 * scaled ? std::round(scaled) : scaled;
  };
  arena.fill(ticker.anchor, anchor);
  arena.fill(ticker.phase, parts(from));
  arena.fill(ticker.numerator, parts(period));
  arena.fill(ticker.denominator, denominator);
  arena.fill(ticker.ticks, 0);
  arena.fill(ticker.next, anchor + from);
}

}  // namespace

void start_run(const integrators::Arena& arena, const Schedule& schedule) {
  const model::Model& model = arena.kernel().model;
  const model::Signals& s = model.signals;
  const integrators::Controls& c = arena.kernel().controls;
  const double magnitude = std::max(std::abs(schedule.start), std::abs(schedule.end()));
  const double finest = arena.kernel().plan.is_adaptive() ? 0 : std::min(schedule.step, schedule.interval);
  for (std::size_t lane = 0; lane < arena.kernel().plan.lanes; ++lane) {
    const auto set = [&](int variable, double value) { arena.at(variable, lane) = value; };
    set(s.time, schedule.start);
    set(s.start, schedule.start);
    set(s.span, schedule.span);
    set(s.interval, schedule.interval);
    set(s.stride, schedule.step);
    set(s.tolerance, 10 * schedule.absolute_tolerance);
    set(s.first, 1);
    set(s.fresh, schedule.continued ? 0 : 1);
    set(c.end, schedule.end());
    set(c.slack, 2e-15 * magnitude + 1e-9 * finest);
    set(c.last_sample, schedule.last_sample);
    set(c.sample_time, schedule.start);
    set(c.output_period, schedule.output_period);
    set(c.relative_tolerance, schedule.relative_tolerance);
    set(c.absolute_tolerance, schedule.absolute_tolerance);
    set(c.largest_step, schedule.largest_step);
    set(c.next_step, schedule.step);
    set(c.restarted, 1);
  }
  read_settings(arena, schedule);
}

void read_settings(const integrators::Arena& arena, const Schedule& schedule) {
  const model::Model& model = arena.kernel().model;
  const integrators::Controls& c = arena.kernel().controls;
  for (const model::Setting& setting : model.settings) {
    if (setting.variable >= 0) arena.fill(setting.variable, model.evaluate(setting));
  }
  for (std::size_t i = 0; i < model.clocks.size(); ++i)
    start_clock(arena, model.clocks[i], c.tickers[i], schedule);
}

model::Symbol* home_of(const model::Variable& variable, HiddenSymbols& hidden) {
  if (variable.symbol != nullptr) return variable.symbol;
  if (variable.lifetime == model::Variable::Lifetime::Scratch ||
      variable.lifetime == model::Variable::Lifetime::Run)
    return nullptr;
  return &hidden[variable.name];
}

}  // namespace orrery::runtime
