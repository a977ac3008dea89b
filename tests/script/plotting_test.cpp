#include "fixture.hpp"
#include "plot/scene.hpp"
#include "script/analysis/picture.hpp"
#include "script/session.hpp"

namespace orrery::script {
namespace {

using testing::ElementsAre;
using testing::Field;

class Plotting : public Script {
 protected:
  Plotting() {
    options.figures = &document;
    options.settings.may_draw = true;
  }

  [[nodiscard]] plot::Scene scene(std::size_t figure = 0) const {
    return plot::Scene(*document.figures().at(figure));
  }
  /// The last stroke of the series that has this label.
  [[nodiscard]] plot::Stroke curve(const std::string& label) const {
    for (const auto& figure : document.figures()) {
      const auto series = std::ranges::find(figure->series, label, &plot::Series::label);
      if (series != figure->series.end()) return series->trace.strokes().back();
    }
    throw std::out_of_range(label);
  }
  void steer(const std::string& line) {
    with_pictures_following(interpreter->session(), [&] { interpreter->execute(line); });
  }

  plot::Document document;
};

auto Labelled(const std::string& label) { return Field(&plot::Series::label, label); }

TEST_F(Plotting, DrawsArraysAgainstEachOther) {
  run("ARRAY x[3] | data 1, 2, 4 | read x\n"
      "figure 'Powers up to '; 3 | axis x log 'size' | axis y from 0 to 70\n"
      "plot x, x^2, x^3");
  const plot::Figure& figure = *document.figures().at(0);
  EXPECT_EQ(figure.title, "Powers up to 3");
  EXPECT_EQ(figure.x.label, "size");
  EXPECT_TRUE(figure.x.logarithmic && !figure.y.logarithmic);
  EXPECT_EQ(figure.y.limits.value_or(plot::Range()).high, 70);
  ASSERT_THAT(figure.series, ElementsAre(Labelled("x^2"), Labelled("x^3")));
  const plot::Point last = figure.series[1].trace.strokes().at(0).back();
  EXPECT_EQ(last.x, 4);
  EXPECT_EQ(last.y, 64);
}

TEST_F(Plotting, AFigureTakesEveryRunUntilTheNextHeading) {
  run("heading 'Decay' | prose 'Two rates.' | figure | TMAX = 1 | x = 1\n"
      "for k = 1 to 2 | legend 'k = '; k | drunr | next\n"
      "heading 'Again' | drun\n"
      "DYNAMIC\nd/dt x = -k*x\ndispt x");
  ASSERT_EQ(document.items().size(), 5);
  EXPECT_EQ(std::get<plot::Document::Prose>(document.items()[1]).text, "Two rates.");
  EXPECT_THAT(document.figures()[0]->series, ElementsAre(Labelled("k = 1"), Labelled("k = 2")));
  EXPECT_THAT(document.figures()[1]->series, ElementsAre(Labelled("x")));
}

TEST_F(Plotting, DrawsDotsLinesOrStepsAsAsked) {
  run("ARRAY x[3], y[3] | data 1, 2, 4, 5, 7, 6 | read x, y\n"
      "figure | plot x, y with dots | figure | plot x, y with steps\n"
      "figure | for i = 1 to 3 | plot x[i], y[i] with lines | next\n"
      "figure | TMAX = 2 | NN = 3 | drun\nDYNAMIC\nd/dt z = 0\ndispt 2*t with dots");
  const plot::Stroke points = {{1, 5}, {2, 7}, {4, 6}};
  EXPECT_EQ(scene(0).layers[0].dots, points);
  EXPECT_THAT(scene(1).layers[0].lines, ElementsAre(plot::Stroke{{1, 5}, {2, 5}, {2, 7}, {4, 7}, {4, 6}}));
  EXPECT_THAT(scene(2).layers[0].lines, ElementsAre(points));
  EXPECT_EQ(scene(3).layers[0].dots, (plot::Stroke{{0, 0}, {1, 2}, {2, 4}}));
}

TEST_F(Plotting, LabelsItsAxesAndGivesOneCurveNoLegend) {
  run("ARRAY x[2] | x[2] = 1 | plot x, x^2 | figure | plot x, x^2, x^3 | figure | legend 'k = 1' | plot x");
  EXPECT_EQ(scene(0).x.label + ' ' + scene(0).panels[0].label, "x x^2");
  EXPECT_FALSE(scene(0).has_legend);
  EXPECT_TRUE(scene(1).has_legend && scene(2).has_legend);
}

TEST_F(Plotting, ShowsThePeaksBetweenSamplesThatAllFallAtOnePhase) {
  for (const std::string rule : {"", "irule 3 | DT = 0.001", "irule 1 | DT = 0.001", "irule stiff"}) {
    document.clear();
    run(rule +
        "\nTMAX = 250 | drun\nDYNAMIC\nd/dt i = 4*sgn(0.25 - mod(t, 1)) - comp(mod(t, 1) - 0.5, 0, -4)\n"
        "dispt i, 3*i");
    for (const auto& [label, height] : {std::pair{"i", 1}, {"3*i", 3}}) {
      const plot::Stroke points = curve(label);
      EXPECT_TRUE(std::ranges::is_sorted(points, {}, &plot::Point::x)) << rule;
      std::vector<double> peaks(251);
      for (const auto [t, y] : points) peaks[static_cast<int>(t)] = std::max(peaks[static_cast<int>(t)], y);
      peaks.pop_back();
      EXPECT_THAT(peaks, testing::Each(testing::DoubleNear(height, 0.1 * height))) << rule;
    }
  }
}

TEST_F(Plotting, ShowsThePeaksWithinLongSteps) {
  // Each reaches 1 once in every unit of time.
  for (const std::string model :
       {"d/dt y = v | d/dt v = -8\nwhen y < 0\nv = -v\nend", "d/dt y = v | d/dt v = -4*PI^2*y",
        "d/dt y = v | d/dt v = -4*PI^2*y + 1e-9*tanh(y)"}) {
    document.clear();
    run("y = 1 | TMAX = 100 | NN = 4 | drun\nDYNAMIC\n" + model + "\ndispt y");
    const plot::Stroke points = curve("y");
    EXPECT_TRUE(std::ranges::is_sorted(points, {}, &plot::Point::x)) << model;
    std::vector<double> peaks(101);
    for (const auto [t, y] : points) peaks[std::lround(t)] = std::max(peaks[std::lround(t)], y);
    peaks.pop_back();
    EXPECT_THAT(peaks, testing::Each(testing::DoubleNear(1, 0.02))) << model;
  }
}

TEST_F(Plotting, JoinsTheRunsOfALabelledSegment) {
  run("TMAX = 0.1 | x = 1\nfor k = 1 to 100 | drun A | next\nDYNAMIC\nlabel A\nd/dt x = -x\ndispt x");
  EXPECT_EQ(document.figures().size(), 1);
  EXPECT_EQ(curve("x").front().x, 0);
  EXPECT_NEAR(curve("x").back().x, 10, 1e-9);
}

TEST_F(Plotting, TheFirstBarReachesTheEndOfALogarithmicAxis) {
  run("ARRAY a[4] | data 0, 1, 2, 40 | read a | axis x log | histogram a, 2");
  const plot::Scene drawn = scene();
  const auto& first = drawn.layers.at(0).areas.at(0);
  EXPECT_EQ(first.front().x, drawn.x.range.low);
  EXPECT_EQ(first.back().x, 20);
}

TEST_F(Plotting, TellsContoursApartAtALargeOffset) {
  run("ARRAY z[2, 2] | data 101325, 101325, 101326, 101326 | read z\n"
      "figure | contour z at 101325.25 | contour z at 101325.3");
  const plot::Scene drawn = scene();
  EXPECT_EQ(drawn.layers.at(1).label, "z = 101325.25");
  EXPECT_NE(drawn.layers.at(1).colour.hex(), drawn.layers.back().colour.hex());
}

TEST_F(Plotting, ABandIsOfQuantilesAndSuitsALogarithmicAxis) {
  run("axis y log | TMAX = 1\nREPLICATE 100000\nk = 2*gauss() | x = 1\nend\ndrun\nDYNAMIC\nd/dt x = "
      "k*x\ndispt x");
  const plot::Scene drawn = scene();
  EXPECT_EQ(drawn.layers[0].label, "5% to 95% of x");
  EXPECT_EQ(drawn.panels[0].label, "x");
  const plot::Band::Slice last = drawn.layers[0].areas.at(0).back();
  EXPECT_NEAR(std::log(last.low), -2 * 1.645, 0.2);
  EXPECT_NEAR(std::log(last.high), 2 * 1.645, 0.2);
}

TEST_F(Plotting, DrawsErrorBars) {
  run("ARRAY x[2] | x[1] = 1 | x[2] = 2 | errorbar x, 10*x, 1, x | errorbar 3, 30, 4");
  const plot::Figure& figure = *document.figures().at(0);
  EXPECT_THAT(figure.series[0].trace.strokes(),
              ElementsAre(plot::Stroke{{1, 9}, {1, 11}}, plot::Stroke{{2, 19}, {2, 22}}));
  EXPECT_THAT(figure.series[2].trace.strokes(), ElementsAre(plot::Stroke{{3, 26}, {3, 34}}));
  EXPECT_EQ(curve("10*x"), (plot::Stroke{{1, 10}, {2, 20}}));
}

TEST_F(Plotting, DrawsContoursWithARowForEachY) {
  run("ARRAY x[3], y[2], h[2, 3] | data 0, 1, 2, 10, 20, 0, 4, 8, 0, 4, 8 | read x, y, h\n"
      "contour x, y, h at 6 | contour h");
  EXPECT_THAT(curve("h = 6"), testing::UnorderedElementsAre(plot::Point{1.5, 10}, plot::Point{1.5, 20}));
  EXPECT_THAT(curve("h = 2"), testing::UnorderedElementsAre(plot::Point{1.5, 1}, plot::Point{1.5, 2}));
  EXPECT_TRUE(scene(1).panels[0].reversed);
}

constexpr const char* kSpiral =
    "k = 1 | c = 0 | x = 1 | TMAX = 1\nportrait x in [-3, 3], y in [-3, 3]\ndrun\n"
    "DYNAMIC\nd/dt x = c - k*x\nd/dt y = -2*y";

TEST_F(Plotting, ARunStartsFromAChosenPointOfAPortraitAndLeavesTheProgramAlone) {
  options.curves = {{.x = "x", .y = "y", .start = {{2, -1}}}};
  run(kSpiral);
  const plot::Stroke path = curve("runs from chosen points");
  EXPECT_EQ(path.front(), (plot::Point{2, -1}));
  EXPECT_THAT((std::vector{path.back().x, path.back().y}),
              testing::Pointwise(testing::DoubleNear(1e-6), {2 * std::exp(-1), -std::exp(-2)}));
  EXPECT_NEAR(number("x"), std::exp(-1), 1e-6);
}

TEST_F(Plotting, APortraitFollowsAParameterAndKeepsItsRuns) {
  options.curves = {{.x = "x", .y = "y", .start = {{2, -1}}}};
  run(kSpiral);
  const plot::Stroke runs = curve("runs");
  const double x = number("x");
  steer("c = 2");
  EXPECT_NEAR(curve("stable node").at(0).x, 2, 1e-9);
  EXPECT_NEAR(curve("runs from chosen points").back().x, 2, 1e-6);
  EXPECT_EQ(curve("runs"), runs);
  EXPECT_EQ(number("x"), x);
}

TEST_F(Plotting, OnlyThePicturesOfTheParametersLatestValueFollowIt) {
  run("k = 1 | u = 0 | stability | k = 2 | stability | bode from u to x | follow u to 4\nDYNAMIC\nd/dt x = u "
      "- "
      "k*x");
  steer("k = 10");
  const auto last_point = [&](std::size_t figure) {
    return document.figures().at(figure)->series.back().trace.strokes().back().back();
  };
  EXPECT_EQ(last_point(0).x, -1);
  EXPECT_EQ(last_point(1).x, -10);
  EXPECT_NEAR(document.figures()[2]->series[0].trace.strokes()[0][0].y, -20, 0.1);
  EXPECT_NEAR(last_point(4).y, 0.4, 1e-9);
}

TEST_F(Plotting, AnExtraCurveStaysOffTheProgramsFigure) {
  options.request.histories = {"t", "u[2]", "u[999]"};
  for (const bool apart : {false, true}) {
    document.clear();
    options.curves = {{"t", "u[2]", apart}, {"t", "u[999]", apart}};
    run("STATE u[3] | figure | TMAX = 1\nfor k = 1 to 2 | drun | legend 't = '; t | plot u | "
        "next\nDYNAMIC\nVectr d/dt u = 1");
    ASSERT_EQ(document.figures().size(), 2);
    EXPECT_THAT(document.figures()[0]->series, ElementsAre(Labelled("t = 1"), Labelled("t = 2")));
    EXPECT_THAT(document.figures()[1]->series, ElementsAre(Labelled("u[2]")));
    EXPECT_NEAR(curve("u[2]").back().y - curve("u[2]").front().y, 2, 1e-9);
    const Graphics& graphics = interpreter->session().graphics;
    EXPECT_TRUE(graphics.has_drawn_extra(0) && !graphics.has_drawn_extra(1));
  }
}

TEST_F(Plotting, RefusesWhatCannotBeDrawn) {
  expect_error("ARRAY x[3], y[4] | plot x, y", "'y' has 4 elements, but 'x' has 3");
  expect_error("ARRAY x[3] | plot x, mean(x)", "'mean(x)' is not an array");
  expect_error("plot 1, 2 with bars", "dots, lines or steps");
  expect_error("errorbar 1, 2, -1", "an error cannot be negative");
  expect_error("ARRAY x[3], y[2], h[3, 2] | contour x, y, h", "'h' must have 2 rows of 3 values");
  expect_error("ARRAY h[6] | contour h", "needs a matrix");
  expect_error("axis y log from 0 to 1", "an axis cannot run from 0 to 1");
}

}  // namespace
}  // namespace orrery::script
