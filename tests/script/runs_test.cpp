#include "fixture.hpp"

namespace orrery::script {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kSetUp = "irule 2 | TMAX = 1 | DT = 0.25 | NN = 3\n";
const std::string kRamp = "\nDYNAMIC\nd/dt x = 2\n";

class Runs : public Script, public HistorySink {
 protected:
  Runs() { options.figures = &document; }

  void begin(std::span<const std::string> names, bool /*continued*/) override {
    labels.assign(names.begin(), names.end());
  }
  void rows(std::span<const double> values, std::size_t width, std::span<const std::size_t> columns,
            double /*share*/) override {
    for (std::size_t row = 0; row < values.size(); row += width) {
      for (const std::size_t column : columns) history.push_back(values[row + column]);
    }
  }

  [[nodiscard]] std::vector<plot::Stroke> strokes() const {
    return document.figures().at(0)->series.at(0).trace.strokes();
  }

  plot::Document document;
  std::vector<std::string> labels;
  std::vector<double> history;
};

TEST_F(Runs, ListsHistories) {
  EXPECT_EQ(output(kSetUp + "NN = 2 | drun" + kRamp + "type x"),
            "           t             x\n"
            " 0.00000e+00   0.00000e+00\n"
            " 1.00000e+00   2.00000e+00\n");
  run(kSetUp + "connect 'x' as output 3 | drun" + kRamp + "type ##3, x");
  EXPECT_EQ(contents("x.dat"), "0\t0\n0.5\t1\n1\t2\n");
}

TEST_F(Runs, FeedsTheHistorySink) {
  options.history = this;
  run(kSetUp + "display 0 | drun" + kRamp + "dispt x");
  EXPECT_THAT(labels, ElementsAre("t", "x"));
  EXPECT_THAT(history, ElementsAre(0, 0, 0.5, 1, 1, 2));
  EXPECT_TRUE(document.figures().empty());
}

TEST_F(Runs, GivesAHeatMapTheTitleOfItsFigure) {
  run("ARRAY A[2, 3] | figure 'Weights' | SHOW A | SHOW A");
  EXPECT_EQ(document.figures().at(0)->title, "Weights");
  EXPECT_EQ(document.figures().at(1)->title, "");
}

TEST_F(Runs, DrawsAFigureForEachFreshRun) {
  run(kSetUp + "drunr | scale = 3 | drun" + kRamp + "dispt x");
  ASSERT_EQ(document.figures().size(), 2);
  EXPECT_THAT(strokes(), ElementsAre(plot::Stroke{{0, 0}, {0.5, 1}, {1, 2}}));
  EXPECT_FALSE(document.figures()[0]->y.limits);
  EXPECT_EQ(document.figures()[1]->y.limits->high, 3);
}

TEST_F(Runs, OverlaysRunsAndExtendsContinuedOnes) {
  run(kSetUp + "drunr | display 2 | drun | drun" + kRamp + "dispt x");
  ASSERT_EQ(document.figures().size(), 1);
  ASSERT_EQ(strokes().size(), 2);
  EXPECT_EQ(strokes()[1].back(), (plot::Point{2, 4}));
}

TEST_F(Runs, PlotsPointsAndArrays) {
  run("COMPLEX z | display A | for i = 1 to 2 | plot i*[1, 2], 3 | next\nARRAY v[6] | SHOW | SHOW v, 3");
  EXPECT_THAT(strokes(), ElementsAre(plot::Stroke{{1, 2}, {2, 4}}));
  EXPECT_EQ(document.figures().at(1)->heat_map->rows(), 2);
}

TEST_F(Runs, RecoversWhatWasStashed) {
  run(kSetUp + "drun | drun*" + kRamp + "stash x");
  run("ARRAY X[3] | NN = 3 | connect 'p.TIM' as input -9 | drun\nDYNAMIC\nrecover y\nstore X = y");
  EXPECT_THAT(array("X"), ElementsAre(0, 1, 2));
}

TEST_F(Runs, ChoosesRulesAndSegments) {
  EXPECT_EQ(output("irule stiff | irule | n = 3 | irule n | irule"), "irule stiff\nirule 3\n");
  expect_error("irule 6", "no integration rule 6");
  expect_error("drun", "no DYNAMIC segment");
  expect_error("drun modle\nDYNAMIC\nlabel model\nx = 1", "did you mean 'model'?");
}

TEST_F(Runs, SeesReplicasAsAnArray) {
  run(kSetUp + "REPLICATE 3\nx = replica\nend\ndrun | middle = x[2] | average = mean(x) | x = 7" + kRamp);
  EXPECT_EQ(number("middle"), 4);
  EXPECT_EQ(number("average"), 4);
  EXPECT_THAT(array("x"), ElementsAre(7, 7, 7));
  expect_error("REPLICATE 2\nx = replica\nend\ny = x", "a value for each replica");
}

TEST_F(Runs, ReportsStability) {
  // Euler's rule puts the pole at 1 - 6*DT.
  EXPECT_THAT(output(kSetUp + "stability\nDYNAMIC\nd/dt x = -6*x"), HasSubstr("ringing"));
  EXPECT_NEAR(number("RADIUS"), 0.5, 1e-6);
  EXPECT_NEAR(number("DTSTABLE"), 1.0 / 3, 1e-4);
  EXPECT_EQ(document.figures().size(), 1);
}

}  // namespace
}  // namespace orrery::script
