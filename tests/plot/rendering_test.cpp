#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>
#include <set>

#include "plot/json.hpp"
#include "plot/picture.hpp"
#include "plot/report.hpp"
#include "plot/scene.hpp"
#include "plot/terminal.hpp"
#include "syntax/source.hpp"

namespace orrery::plot {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

Figure figure_of(const Stroke& points, Trace::Kind kind = Trace::Kind::History) {
  Figure figure;
  for (const Point& point : points) figure.series_named("y", kind).trace.add(point.x, point.y);
  return figure;
}

std::string picture_of(const Figure& figure, Format format, std::size_t copies = 1) {
  return to_picture(std::vector(copies, std::make_shared<const Figure>(figure)), format);
}

std::string tick_labels(Range range, int most, bool logarithmic = false) {
  std::string labels;
  for (const Tick& tick : Scale::around(range, logarithmic, 0).ticks(most)) labels += tick.label + ' ';
  return labels;
}

TEST(Scale, TicksFallOnRoundValues) {
  EXPECT_EQ(tick_labels({-0.3, 0.3}, 7), "-0.3 -0.2 -0.1 0 0.1 0.2 0.3 ");
  EXPECT_EQ(tick_labels({0, 97}, 5), "0 20 40 60 80 ");
  EXPECT_EQ(tick_labels({1e-7, 2.1e-7}, 3), "1e-7 1.5e-7 2e-7 ");
  EXPECT_EQ(tick_labels({1, 100}, 8, true), "1 2 5 10 20 50 100 ");
  EXPECT_EQ(tick_labels({1e-8, 1}, 5, true), "1e-8 1e-6 1e-4 1e-2 1 ");
}

TEST(Scene, DrawsRandomPointsAsACloudAndMotionAsALine) {
  std::mt19937 generator(1);
  std::uniform_real_distribution<> uniform;
  Stroke random;
  Stroke circle;
  for (int i = 0; i < 200; ++i) {
    random.push_back({uniform(generator), uniform(generator)});
    circle.push_back({std::cos(i * 0.2), std::sin(i * 0.2)});
  }
  EXPECT_EQ(Scene(figure_of(random, Trace::Kind::Path)).layers[0].dots, random);
  EXPECT_EQ(Scene(figure_of(circle, Trace::Kind::Path)).layers[0].lines, std::vector<Stroke>(1, circle));

  random.push_back({1000, 1000});
  Figure clipped = figure_of(random, Trace::Kind::Path);
  clipped.x.limits = clipped.y.limits = Range{0, 1};
  EXPECT_EQ(Scene(clipped).layers[0].dots, random) << "the picture's size counts, not an outlier's";
}

TEST(Scene, DoesNotJoinTheEndOfASweepToTheNextStart) {
  Stroke sweeps;
  for (int i = 0; i < 150; ++i) sweeps.push_back({i % 50 * 1.0, std::floor(i / 50.0)});
  EXPECT_EQ(Scene(figure_of(sweeps, Trace::Kind::Path)).layers[0].lines.size(), 3);
}

TEST(Scene, LeavesOutWhatALogarithmicAxisCannotShow) {
  Figure figure = figure_of({{0, 1}, {1, 10}, {2, 0}, {3, 100}});
  figure.y.logarithmic = true;
  const Scene scene(figure);
  EXPECT_EQ(scene.layers[0].lines, std::vector<Stroke>(1, {{0, 1}, {1, 10}}));
  EXPECT_EQ(scene.layers[0].dots, (Stroke{{3, 100}}));
  EXPECT_NEAR(scene.panels[0].fraction(10), 0.5, 1e-12);
}

TEST(Scene, ACloudHasADotWhereverItHasAPoint) {
  Stroke points;
  for (int column = 0; column < 1200; ++column) {
    const double r = 2.8 + column / 1000.0;
    double x = 0.4;
    for (int pass = -300; pass < 200; ++pass) {
      x *= r * (1 - x);
      if (pass >= 0) points.push_back({r, x});
    }
  }
  const Scene scene(figure_of(points, Trace::Kind::Path));
  const auto cell_of = [&](const Point& point) {
    return std::pair(std::floor(256 * scene.x.fraction(point.x)),
                     std::floor(128 * scene.panels[0].fraction(point.y)));
  };
  std::set<std::pair<double, double>> visited;
  std::set<std::pair<double, double>> inked;
  std::size_t dots = 0;
  for (const Point& point : points) visited.insert(cell_of(point));
  for (const Scene::Layer& layer : scene.layers) {
    for (const Point& dot : layer.dots) inked.insert(cell_of(dot));
    dots += layer.dots.size();
  }
  EXPECT_TRUE(inked == visited);
  EXPECT_LT(dots, points.size() / 4);
}

TEST(Scene, ANarrowViewHasEverySampleOfALongCurve) {
  Stroke wave;
  for (int i = 0; i <= 200000; ++i) wave.push_back({i / 2000.0, std::sin(std::numbers::pi * i / 10)});
  const Figure figure = figure_of(wave);
  const Scene whole(figure);
  EXPECT_TRUE(whole.has_more_detail);
  EXPECT_LT(whole.layers[0].lines.at(0).size(), 5000);
  for (const Band::Slice& slice : whole.layers[0].areas.at(0)) ASSERT_NEAR(slice.high - slice.low, 2, 1e-9);

  const Scene part(figure, {.x = {50.0001, 50.0999}});
  EXPECT_EQ(part.layers[0].lines.at(0), Stroke(&wave[100000], &wave[100201]));
  EXPECT_TRUE(part.layers[0].areas.empty());
  EXPECT_EQ(Scene(figure, {.is_zoomable = true}).layers[0].lines.at(0).size(), wave.size());
}

TEST(Scene, StepsHoldEachValueUntilTheNext) {
  Figure figure = figure_of({{0, 1}, {1, 3}, {2, 2}});
  figure.series[0].style = Series::Style::Steps;
  EXPECT_EQ(Scene(figure).layers[0].lines.at(0), (Stroke{{0, 1}, {1, 1}, {1, 3}, {2, 3}, {2, 2}}));
}

TEST(Renderers, StackSignalsOfVeryDifferentSizeUnlessAnAxisIsPrescribed) {
  Figure figure;
  for (const auto& [name, size] : {std::pair{"volts", 400.0}, {"amps", 0.01}, {"ripple", 100.0}}) {
    for (const double x : {0, 1}) figure.series_named(name, Trace::Kind::History).trace.add(x, size * x);
  }
  const Scene scene(figure);
  ASSERT_EQ(scene.panels.size(), 2);
  EXPECT_EQ(scene.panels[0].label, "volts, ripple");
  EXPECT_EQ(scene.layers[1].panel, 1);
  for (const std::string& drawn : {to_text(figure, {}), picture_of(figure, Format::Svg)})
    EXPECT_THAT(drawn, AllOf(HasSubstr("volts, ripple"), HasSubstr("400"), HasSubstr("0.010")));
  figure.y.label = "all";
  EXPECT_EQ(Scene(figure).panels.size(), 1);
}

TEST(Scene, AveragesCellsAroundMissingData) {
  Figure figure;
  figure.heat_map = HeatMap{.columns = 4, .values = {1, 2, NAN, NAN, NAN, 6}};
  EXPECT_THAT(Scene(figure).image->reduced(1, 2).values, ::testing::ElementsAre(3, ::testing::IsNan()));
}

TEST(Terminal, DrawsLabelledAxesAndACurveAndClipsToLimits) {
  Figure figure = figure_of({{0, 2}, {5, 2}, {5, 1e9}});
  figure.x = {.label = "t", .limits = Range{0, 10}};
  figure.y.limits = Range{0, 2};
  EXPECT_EQ(to_text(figure, {.columns = 20, .rows = 9, .coloured = false}),
            "  y\n"
            "2 ┤⠉⠉⠉⠉⠉⠉⠉⠉\n"
            "  │\n"
            "1 ┤\n"
            "0 ┤\n"
            "  └┬──────┬──────┬\n"
            "   0      5     10\n"
            "          t\n");
  EXPECT_THAT(to_text(figure, {}), HasSubstr("\x1b[38;5;"));
}

TEST(Renderers, CopeWithDegenerateData) {
  for (const Stroke& points : {Stroke{{0, 0}}, Stroke{{1, 5}, {2, 5}}, Stroke{{0, -1.7e308}, {1, 1.7e308}},
                               Stroke{{0, 1}, {1e-320, 1 + 1e-15}}}) {
    for (const bool logarithmic : {false, true}) {
      Figure figure = figure_of(points);
      figure.y.logarithmic = logarithmic;
      EXPECT_THAT(to_text(figure, {.columns = 1, .rows = 1}), HasSubstr("└"));
      EXPECT_THAT(picture_of(figure, Format::Svg), HasSubstr("</svg>"));
      EXPECT_THAT(to_json(figure), Not(HasSubstr("[null")));
    }
  }
}

TEST(Picture, ComesInThreeFormats) {
  Figure figure = figure_of({{0, 0}, {1, 1}});
  figure.bands.emplace_back().add(0, 0, 1);
  figure.bars.push_back({"counts", {0, 1, 2}, {3, 4}});
  figure.heat_map = HeatMap{.columns = 2, .values = {1, NAN, 3}};
  EXPECT_THAT(picture_of(figure, format_of("a.svg"), 3), HasSubstr("counts"));
  EXPECT_THAT(picture_of(figure, format_of("a.PNG"), 2), StartsWith("\x89PNG"));
  EXPECT_THAT(picture_of(figure, format_of("a.pdf"), 2), StartsWith("%PDF"));
  EXPECT_THROW(format_of("a.bmp"), syntax::Error);
  EXPECT_THROW(picture_of(figure, Format::Svg, 0), syntax::Error);
}

TEST(Picture, ShowsTextAsItIs) {
  Figure figure = figure_of({{0, 0}, {1, 1}});
  figure.title = "it's `echo a` <b> x_1 100%\n\\n";
  EXPECT_THAT(picture_of(figure, Format::Svg), HasSubstr("it's `echo a` &lt;b> x_1 100% \\n"));
}

TEST(Report, HoldsEverythingAsText) {
  Document document;
  document.add_heading("<i>Heading");
  document.add_prose("a & b");
  Figure& figure = *document.add_figure() = figure_of({{0, 0.25}, {1, 0.5}});
  figure.title = "</script><i>";
  const std::string page = to_report(document, {"<i>.src", "if x<i then\r\n", "<i>printed"});
  EXPECT_THAT(page, Not(HasSubstr("<i>")));
  for (const char* part : {"<h2>&lt;i&gt;Heading</h2>", "<p>a &amp; b</p>", "<span>if x&lt;i then</span>",
                           "&lt;i&gt;printed", R"({"x":[0,1],"y":[0.25,0.5]})", "var uPlot"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
}

}  // namespace
}  // namespace orrery::plot
