#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "plot/figure.hpp"

namespace orrery::plot {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

Stroke all_points(const Trace& trace) {
  Stroke points;
  for (const Stroke& stroke : trace.strokes()) points.insert(points.end(), stroke.begin(), stroke.end());
  return points;
}

TEST(Trace, KeepsFewPointsExactlyAndLeavesGaps) {
  for (const Trace::Kind kind : {Trace::Kind::History, Trace::Kind::Path}) {
    Trace trace(kind);
    trace.add(std::vector<double>{0, 9, 1, 1, 9, 2, 2, 9, NAN, 3, 9, 4}, 3, 0, 2);
    EXPECT_THAT(trace.strokes(), ElementsAre(Stroke{{0, 1}, {1, 2}}, Stroke{{3, 4}}));
  }
}

TEST(Trace, KeepsEverySpikeOfALongHistory) {
  constexpr int kSamples = 3000000;
  constexpr int kSpacing = 10007;
  const auto spike = [](int i) { return i % 2 == 0 ? 2.0 + i : -2.0 - i; };
  Trace trace;
  trace.share_memory(128);
  for (int i = 0; i <= kSamples; ++i) trace.add(i, i % kSpacing == 0 ? spike(i) : std::sin(i));
  const Stroke points = all_points(trace);
  EXPECT_LE(points.size(), Trace::kMostPoints / 64 + 3);
  EXPECT_TRUE(std::ranges::is_sorted(points, {}, &Point::x));
  EXPECT_EQ(points.back().x, kSamples);
  for (int i = 0; i <= kSamples; i += kSpacing) ASSERT_THAT(points, Contains(Point{1.0 * i, spike(i)}));
}

TEST(Trace, BinsAPathThatItCannotKeepAndLeavesNoPlaceEmpty) {
  std::mt19937 generator(1);
  std::normal_distribution<> normal;
  constexpr int kPoints = 1200000;
  Trace trace(Trace::Kind::Path);
  trace.share_memory(8);
  Stroke rare;
  for (int i = 0; i < kPoints; ++i) {
    const Point point{normal(generator), normal(generator) + (i % 50021 == 0 ? 8 : 0)};
    if (i % 50021 == 0) rare.push_back(point);
    trace.add(point.x, point.y);
  }
  const std::vector<Dot>& dots = trace.cloud().dots();
  EXPECT_LT(dots.size(), kPoints / 4);
  double count = 0;
  for (const Dot& dot : dots) count += dot.count;
  EXPECT_EQ(count, kPoints);
  for (const Point& point : rare) {
    EXPECT_TRUE(std::ranges::any_of(dots, [&](const Dot& dot) {
      return std::abs(dot.point.x - point.x) + std::abs(dot.point.y - point.y) < 0.05;
    }));
  }
}

TEST(Trace, KeepsWhatShapesTheCurveBetweenTwoPoints) {
  Trace trace;
  trace.add(0, 0);
  for (int i = 1; i < 10; ++i) trace.pass_through(i, std::min(i, 3 * (12 - i) - 4));
  trace.add(10, 2);
  for (int i = 11; i < 20; ++i) trace.pass_through(i, 2);
  trace.add(20, 2);
  EXPECT_THAT(trace.strokes(), ElementsAre(Stroke{{0, 0}, {8, 8}, {10, 2}, {20, 2}}));
}

TEST(Trace, BoundsOverlaidRunsAndKeepsTheOutliers) {
  Trace trace;
  for (int run = 0; run < 10000; ++run) {
    const double height = run == 777 ? 5 : run == 8191 ? -5 : std::sin(run);
    for (int i = 0; i <= 300; ++i) trace.add(i, i == 151 ? height : height / 2);
    trace.lift_pen();
  }
  EXPECT_LE(all_points(trace).size(), Trace::kCrowdLimit);
  EXPECT_GE(trace.strokes().size(), 90);
  EXPECT_THAT(all_points(trace), ::testing::IsSupersetOf({Point{151, 5}, Point{151, -5}}));
}

TEST(Trace, SpreadsWhatItKeepsOverASweep) {
  Trace trace;
  for (int run = 0; run < 10000; ++run) {
    for (int i = 0; i < 200; ++i) trace.add(i, run);
    trace.lift_pen();
  }
  const std::vector<Stroke> strokes = trace.strokes();
  EXPECT_EQ(strokes.back().front().y, 9999);
  const double spacing = strokes[1][0].y - strokes[0][0].y;
  EXPECT_LT(spacing, 200);
  for (std::size_t i = 1; i + 1 < strokes.size(); ++i)
    ASSERT_EQ(strokes[i][0].y - strokes[i - 1][0].y, spacing);
}

TEST(Band, MergesSlicesAndKeepsTheirExtremes) {
  Band band;
  for (int i = 0; i < 1000000; ++i) band.add(i, i == 333333 ? -7 : -1, i == 777777 ? 8 : 1);
  EXPECT_LE(band.slices().size(), 4096);
  EXPECT_EQ(std::ranges::min(band.slices(), {}, &Band::Slice::low).low, -7);
  EXPECT_NEAR(std::ranges::max(band.slices(), {}, &Band::Slice::high).x, 777777, 500);
}

TEST(Document, KeepsTheFirstAndLatestFiguresOfEachSequence) {
  Document document;
  for (int i = 0; i < 101; ++i) {
    if (i == 100) document.add_heading("More");
    const auto figure = document.add_figure();
    figure->title = std::to_string(i);
    figure->series_named("x", Trace::Kind::History).trace.add(0, 0);
  }
  document.add_figure();
  std::string titles;
  for (const auto& figure : document.figures()) titles += figure->title + ' ';
  EXPECT_EQ(titles, "0 1 2 3 4 5 94 95 96 97 98 99 100 ");
  EXPECT_EQ(document.omitted_figures(), 88);
}

}  // namespace
}  // namespace orrery::plot
