#include "plot/date_ticks.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "syntax/date.hpp"

namespace orrery::plot {
namespace {

namespace chrono = std::chrono;
using syntax::DateDetail;

constexpr double kSecondsPerDay = 86400;

/// Weeks start on Mondays, of which the first was day 4.
std::vector<double> every_seconds(Range range, double step) {
  const double origin = step > 2 * kSecondsPerDay ? 4 * kSecondsPerDay : 0;
  std::vector<double> days;
  const auto last = std::llround(std::floor((range.high * kSecondsPerDay - origin) / step + 1e-6));
  for (auto n = std::llround(std::ceil((range.low * kSecondsPerDay - origin) / step - 1e-6)); n <= last; ++n)
    days.push_back((origin + static_cast<double>(n) * step) / kSecondsPerDay);
  return days;
}

std::vector<double> every_months(Range range, int step) {
  const chrono::year_month_day start{chrono::sys_days(chrono::days(std::llround(std::floor(range.low))))};
  std::vector<double> days;
  for (int month = std::max(12 * static_cast<int>(start.year()), 0) / step * step;; month += step) {
    const chrono::sys_days first = chrono::year(month / 12) / (month % 12 + 1) / 1;
    const auto day = static_cast<double>(first.time_since_epoch().count());
    if (day > range.high) return days;
    if (day >= range.low) days.push_back(day);
  }
}

/// Among times, each midnight shows its date. If there is none, the first tick shows both.
std::vector<Tick> labelled(const std::vector<double>& days, DateDetail detail) {
  std::vector<Tick> ticks;
  const bool has_midnight = std::ranges::any_of(days, [](double day) { return day == std::floor(day); });
  for (const double day : days) {
    if (detail <= DateDetail::Day || day == std::floor(day)) {
      ticks.push_back({day, syntax::date_text(day, std::min(detail, DateDetail::Day))});
    } else if (ticks.empty() && !has_midnight) {
      ticks.push_back({day, syntax::date_text(day, detail)});
    } else {
      ticks.push_back({day, syntax::time_text(day - std::floor(day), detail)});
    }
  }
  return ticks;
}

}  // namespace

std::vector<Tick> date_ticks(Range range, int most) {
  constexpr double kDaysPerMonth = 30;
  for (const double step : {0.001,
                            0.002,
                            0.005,
                            0.01,
                            0.02,
                            0.05,
                            0.1,
                            0.2,
                            0.5,
                            1.0,
                            2.0,
                            5.0,
                            15.0,
                            30.0,
                            60.0,
                            120.0,
                            300.0,
                            900.0,
                            1800.0,
                            3600.0,
                            2 * 3600.0,
                            3 * 3600.0,
                            6 * 3600.0,
                            12 * 3600.0,
                            kSecondsPerDay,
                            2 * kSecondsPerDay,
                            7 * kSecondsPerDay,
                            14 * kSecondsPerDay}) {
    if (range.length() * kSecondsPerDay >= step * most) continue;
    return labelled(every_seconds(range, step), step < 1                ? DateDetail::Millisecond
                                                : step < 60             ? DateDetail::Second
                                                : step < kSecondsPerDay ? DateDetail::Minute
                                                                        : DateDetail::Day);
  }
  for (const int step : {1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12000, 24000}) {
    if (range.length() < kDaysPerMonth * step * most)
      return labelled(every_months(range, step), step < 12 ? DateDetail::Month : DateDetail::Year);
  }
  return labelled(every_months(range, 60000), DateDetail::Year);
}

}  // namespace orrery::plot
