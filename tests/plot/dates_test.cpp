#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "plot/date_ticks.hpp"
#include "plot/json.hpp"
#include "plot/picture.hpp"
#include "plot/terminal.hpp"

namespace orrery::plot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kMarch = 19783;  // 2024-03-01, a Friday

std::vector<std::string> labels(Range range, int most) {
  std::vector<std::string> texts;
  for (const Tick& tick : date_ticks(range, most)) texts.push_back(tick.label);
  return texts;
}

TEST(DateTicks, FallOnRoundDates) {
  EXPECT_THAT(labels({kMarch - 1.5, kMarch + 1}, 4), ElementsAre("2024-02-29", "2024-03-01", "2024-03-02"));
  EXPECT_THAT(labels({kMarch, kMarch + 20}, 4), ElementsAre("2024-03-04", "2024-03-11", "2024-03-18"));
  EXPECT_THAT(labels({kMarch, kMarch + 320}, 4), ElementsAre("2024-04", "2024-07", "2024-10", "2025-01"));
  EXPECT_THAT(labels({-4000, 4000}, 4), ElementsAre("1960", "1970", "1980"));
  EXPECT_THAT(labels({kMarch - 0.3, kMarch + 0.3}, 4), ElementsAre("18:00", "2024-03-01", "06:00"));
  EXPECT_THAT(labels({kMarch + 0.2, kMarch + 0.8}, 4), ElementsAre("2024-03-01 06:00", "12:00", "18:00"));
}

TEST(DateTicks, AreFewAndInside) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(0, 1);
  for (int trial = 0; trial < 2000; ++trial) {
    const double low = 60000 * uniform(random) - 30000;
    const Range range{low, low + std::pow(10, 12 * uniform(random) - 6)};
    const std::vector<Tick> ticks = date_ticks(range, 7);
    ASSERT_THAT(ticks.size(), testing::AllOf(testing::Ge(1U), testing::Le(7U))) << low << ' ' << range.high;
    EXPECT_GE(range.high + 1e-6 * range.length(), ticks.back().value);
    EXPECT_LE(range.low - 1e-6 * range.length(), ticks.front().value);
  }
}

TEST(DateAxis, ReachesEveryRenderer) {
  const auto figure = std::make_shared<Figure>();
  figure->title = "&#xZZ; a]]>";
  figure->x.has_dates = true;
  Trace& trace = figure->series_named("cases", Trace::Kind::History).trace;
  trace.add(kMarch, 0);
  trace.add(kMarch + 20, 1);
  EXPECT_THAT(to_text(*figure, {80, 24, false}), HasSubstr("2024-03-11"));
  EXPECT_THAT(to_json(*figure), HasSubstr("\"dates\":true"));
  setenv("GNUTERM", "absent", 1);
  const std::string svg = to_picture(std::vector<std::shared_ptr<const Figure>>{figure}, Format::Svg);
  EXPECT_THAT(svg, HasSubstr("2024-03-11"));
  EXPECT_THAT(svg, HasSubstr("&#x26;#xZZ; a]]&#x3E;"));
}

}  // namespace
}  // namespace orrery::plot
