#include "runtime/start.hpp"

#include <fmt/format.h>

#include "runtime/timetables.hpp"

#include "integrators/list_margin.hpp"

namespace orrery::runtime {
namespace {

[[gnu::noinline]] void start_lanes(const integrators::Arena& arena, const Schedule& schedule) {
  set_controls(arena.kernel(), schedule, [&](int variable, double value) { arena.fill(variable, value); });
}

}  // namespace

/// Of these variables only t may live in the Store, where it has its value already.
void Starter::start(const Schedule& schedule) {
  if (arena_.kernel().plan.lanes == 1) {
    double* own = &arena_.own(0, 0);
    set_controls(arena_.kernel(), schedule, [own](int variable, double value) { own[variable] = value; });
  } else {
    start_lanes(arena_, schedule);
  }
  if (!has_values_ || !settings_.empty() || !clocks_.empty()) read_settings(schedule);
}

void Starter::read_settings(const Schedule& schedule) {
  if (!has_values_ || !evaluate_.is_current()) evaluate_settings();
  for (const auto& [variable, value] : settings_) arena_.fill(variable, value);
  if (timetables_ != nullptr) timetables_->lend(arena_);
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

/// Times within rounding of an instant belong to it. What counts as rounding differs from run to run, so a
/// run that adjoins the last one goes by how far that one reached.
double Starter::last_past_time(const Schedule& schedule) const {
  const integrators::Kernel& kernel = arena_.kernel();
  if (schedule.adjoins) return arena_.at(kernel.model.reached);
  const double margin = integrators::list_margin(schedule.start, schedule.span);
  return std::nextafter(schedule.start - arena_.at(kernel.controls.slack) - margin, -HUGE_VAL);
}

void Starter::start_list(const model::Timetable& timetable, const integrators::Ticker& ticker,
                         const Schedule& schedule) const {
  if (timetables_ == nullptr) return arena_.fill(ticker.next, HUGE_VAL);
  const ChosenRows& chosen = timetables_->rows_of(timetable);
  const std::size_t first = chosen.first_after(last_past_time(schedule), 0);
  arena_.fill(ticker.ticks, static_cast<double>(first));
  arena_.fill(ticker.next, chosen.times()[first]);
}

void Starter::start_clock(std::size_t number, const Schedule& schedule) const {
  const integrators::Kernel& kernel = arena_.kernel();
  const auto [period, from] = clocks_[number];
  const auto get = [&](int variable) { return arena_.at(variable); };
  const auto set = [&](int variable, double value) { arena_.fill(variable, value); };
  const integrators::Ticker& ticker = kernel.controls.tickers[number];
  if (const auto& timetable = kernel.model.clocks[number].timetable)
    return start_list(*timetable, ticker, schedule);
  // The clock of the steps has stood still if the last run had a fixed step.
  const bool has_ticked = get(ticker.denominator) > 0 && get(ticker.next) >= schedule.start;
  if (ticker.start(period, from, {schedule.start, schedule.span, schedule.seamless && has_ticked}, get, set))
    return;
  throw syntax::Error(kernel.model.clocks[number].where,
                      fmt::format("cannot tick every {:g} from {:g}", period, from),
                      integrators::Ticker::kRequirement);
}

}  // namespace orrery::runtime
