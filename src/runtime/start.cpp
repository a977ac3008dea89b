#include "runtime/start.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace orrery::runtime {
namespace {

/// The denominator of the first convergent of x's continued fraction that equals x to within rounding, or 1
/// if there is no modest one.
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

}  // namespace

void Starter::start(const Schedule& schedule) {
  const model::Model& model = arena_.kernel().model;
  const model::Signals& s = model.signals;
  const integrators::Controls& c = arena_.kernel().controls;
  const double magnitude = std::max(std::abs(schedule.start), std::abs(schedule.end()));
  const double finest = arena_.kernel().plan.is_adaptive() ? 0 : std::min(schedule.step, schedule.interval);
  for (std::size_t lane = 0; lane < arena_.kernel().plan.lanes; ++lane) {
    const auto set = [&](int variable, double value) { arena_.at(variable, lane) = value; };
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
  read_settings(schedule);
}

void Starter::read_settings(const Schedule& schedule) {
  if (!has_values_ || !evaluate_.is_current()) evaluate_settings();
  for (const auto& [variable, value] : settings_) arena_.fill(variable, value);
  for (std::size_t i = 0; i < clocks_.size(); ++i) start_clock(i, schedule);
}

void Starter::evaluate_settings() {
  has_values_ = false;
  evaluate_.forget();
  settings_.clear();
  clocks_.clear();
  for (const model::Setting& setting : arena_.kernel().model.settings) {
    if (setting.variable >= 0) settings_.emplace_back(setting.variable, evaluate_(setting));
  }
  for (const model::Clock& clock : arena_.kernel().model.clocks) {
    clocks_.push_back({evaluate_(clock.period, "the period", clock.where),
                       evaluate_(clock.from, "the first tick", clock.where)});
  }
  has_values_ = true;
}

/// Counts in whole parts of a second where it can, so that ticks of 0.02 and 0.1 meet exactly.
void Starter::start_clock(std::size_t number, const Schedule& schedule) const {
  const model::Clock& clock = arena_.kernel().model.clocks[number];
  const integrators::Ticker& ticker = arena_.kernel().controls.tickers[number];
  const double period = clocks_[number].period;
  double from = clocks_[number].from;
  if (!(period > schedule.span * 1e-14 && std::isfinite(period) && from >= 0)) {
    throw syntax::Error(clock.where, fmt::format("cannot tick every {:g} from {:g}", period, from),
                        "the period must be positive, and the start not negative");
  }
  double anchor = schedule.start;
  if (schedule.seamless) {
    if (std::abs(arena_.at(ticker.numerator) / arena_.at(ticker.denominator) - period) <= 1e-15 * period)
      return;
    anchor = arena_.at(ticker.next);
    from = 0;
  }
  const auto denominator =
      static_cast<double>(std::lcm(std::llround(denominator_of(period)), std::llround(denominator_of(from))));
  const auto parts = [&](double time) {
    const double scaled = time * denominator;
    return std::abs(scaled - std::round(scaled)) <= 1e-15 * scaled ? std::round(scaled) : scaled;
  };
  arena_.fill(ticker.anchor, anchor);
  arena_.fill(ticker.phase, parts(from));
  arena_.fill(ticker.numerator, parts(period));
  arena_.fill(ticker.denominator, denominator);
  arena_.fill(ticker.ticks, 0);
  arena_.fill(ticker.next, anchor + from);
}

}  // namespace orrery::runtime
