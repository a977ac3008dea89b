#include "fixture.hpp"

namespace orrery::script {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Studies : public Script {
 protected:
  Studies() { options.figures = &document; }

  plot::Document document;
};

TEST_F(Studies, NamesRenamesAndWritesColumns) {
  create("in.csv", "t (s);site;flow rate\n0;north;1,5\n2;south;2,5\n");
  expect_error("TABLE 'in.csv'", "'t' is a system variable");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'site' holds no plain numbers")));
  expect_error("TABLE 'in.csv' = a", "has 2 columns");
  expect_error("b = 1 | TABLE 'in.csv' = a, b", "'b' is already defined");
  expect_error("TABLE 'forbidden.csv'", "the host refuses");
  run("TABLE 'in.csv' = s, q | write TABLE 'out.csv' = s, 2*q | y = interp(1, s, q)");
  EXPECT_EQ(number("y"), 2);
  EXPECT_EQ(contents("out.csv"), "s,2*q\n0,3\n2,5\n");
}

TEST_F(Studies, SaysWhenAnUnusedHeaderCouldBeAValue) {
  create("in.csv", "l0\n20\n30\n");
  run("TABLE 'in.csv' = x");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("`l0` is taken as the header")));
}

TEST_F(Studies, RefusesATableOutOfOrder) {
  const std::string table = "ARRAY s[3] | data 1, 3, 2 | read s | ";
  expect_error(table + "y = interp(2, s, s)", "s[3] is 2, after 3");
  expect_error(table + "drun\nDYNAMIC\ny = interp(t, s, s)", "s[3] is 2, after 3");
}

TEST_F(Studies, InputReadsSpreadsheets) {
  const std::string program = "' as input 2 | ARRAY a[4] | input #2, a";
  create("in.csv", "x;y\r\n1,5;2,5\r\n3;4\r\n");
  run("connect 'in.csv" + program);
  EXPECT_THAT(array("a"), ElementsAre(1.5, 2.5, 3, 4));
  create("in.dat", "1,5;2,5\n");
  run("connect 'in.dat" + program);
  EXPECT_THAT(array("a"), ElementsAre(1, 5, 2, 5));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("decimal commas")));
}

TEST_F(Studies, KeepsGridsOnOneMap) {
  const std::string header = "ncols 2\nnrows 2\nxllcorner 5\nyllcorner 0\ncellsize 10\nNODATA_value -9999\n";
  create("a.asc", header + "1 -9999\n3 4\n");
  create("b.asc", header + "1 2\n3 4\n");
  run("GRID a = 'a.asc' | GRID 'out.asc' = 2*a");
  EXPECT_EQ(contents("out.asc"), header + "2 -9999\n6 8\n");
  const plot::HeatMap& map = *document.figures().at(0)->heat_map;
  EXPECT_THAT(map.values, ElementsAre(2, testing::IsNan(), 6, 8));
  EXPECT_EQ(map.x.high, 25);
  expect_error("GRID a = 'a.asc' | GRID b = 'b.asc'", "it has data in row 1, column 2");
  expect_error("ARRAY a[3] | GRID 'out.asc' = a", "no map");
  expect_error("GRID a = 'a.asc' | ARRAY b[4] | GRID 'out.asc' = b", "3 cells with data");
}

TEST_F(Studies, MinimizesHardCosts) {
  struct Problem {
    const char* program;
    double x;
    double y;
  };
  for (const auto& [program, x, y] : {
           Problem{"x = -1.2 | y = 1 | minimize 100*(y - x^2)^2 + (1 - x)^2 over x, y | end", 1, 1},
           Problem{"minimize abs(x - y) + 0.1*abs(x + y - 6) over x, y | end", 3, 3},
           Problem{"minimize 0.01*abs(x - y) + (x - 2)^2 + (y - 2.002)^2 over x, y | end", 2.001, 2.001},
           // From the corner, the cost rises along each bound and falls between them.
           Problem{
               "x = 1 | y = 1 | minimize 3*abs(x - y) + (x + y - 3)^2 over x in [1, 9], y in [1, 9] | end",
               1.5, 1.5},
           Problem{"x = 1e-6 | y = 1e6 | minimize (x/3e-6 - 1)^2 + (y/2e7 - 1)^2 over x, y | end", 3e-6, 2e7},
           Problem{"x = 9 | minimize (x - 5)^2 + (y - x)^2 over x in [0, 2], y | end", 2, 2},
           Problem{"minimize (x - 0.002)^2 + (y - 900)^2/1e9 over x in [0, 1000], y in [0, 1000] | end",
                   0.002, 900},
           Problem{"minimize (x - 2)^2 + 1e300*swtch(x - 2.1)*1e300 over x | y = 1 | end", 2, 1},
           Problem{"minimize c + (x - 4)^2 over x\nminimize (y - x/2)^2 over y | end\nc = (y - 2)^2 | end", 4,
                   2},
       }) {
    SCOPED_TRACE(program);
    run(program);
    EXPECT_NEAR(number("x") / x, 1, 1e-4) << printed;
    EXPECT_NEAR(number("y") / y, 1, 1e-4);
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Studies, MinimizesSmoothCostsInFewPasses) {
  run("minimize exp(x - 1) - x + (y - 2*x)^2 + (z + y)^2 over x, y, z in [0, 1] | n = n + 1 | end");
  // With z on its bound, y = x, and exp(x - 1) + 4 x = 1.
  EXPECT_NEAR(std::exp(number("x") - 1) + 4 * number("x"), 1, 1e-7);
  EXPECT_NEAR(number("y"), number("x"), 1e-7);
  EXPECT_EQ(number("z"), 0);
  EXPECT_LT(number("n"), 90);
}

TEST_F(Studies, MinimizesOverArraysWithTheSameDraws) {
  run("SEED 3 | first = ran() | SEED 3 | ARRAY w[2]\n"
      "minimize cost over w | u = ran() | cost = (w[1] - u)^2 + (w[2] - 2)^2 | last = w[2] | end");
  EXPECT_NEAR(array("w")[0], number("first"), 1e-6);
  EXPECT_EQ(number("last"), array("w")[1]);
}

TEST_F(Studies, SaysWhenItDoesNotConverge) {
  EXPECT_THAT(output("minimize x over x in [1, 2] | end"), HasSubstr("x = 1 (its bound)"));
  run("minimize x over x | end\nminimize 1 over y | end");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("falls without end"), HasSubstr("the same in every pass")));
  run("minimize total over x | total = total + (x - 1)^2 | end");
  EXPECT_THAT(warnings.back(), HasSubstr("start afresh"));
  expect_error("minimize x over x, x | end", "listed twice");
  expect_error("minimize 1e300*1e300 over x | end", "not finite");
  expect_error("minimize x over x in [2, 1] | end", "no room");
}

// x = 1/(1 - k t) blows up before t = 1 for k above 1, and reaches 20 for k = 0.95.
TEST_F(Studies, MinimizesPastRunsThatBlowUp) {
  const std::string model = "\nDYNAMIC\nd/dt x = k*x^2 + 0*held\nSAMPLE 5\nheld = x";
  for (const std::string program : {
           "k = 0.9 | minimize (x - 20)^2 over k | reset | drun | end",
           "k = 3 | minimize cost over k | drun | cost = (x - 20)^2 | x = 1 | t = 0 | end",
           "irule 3 | DT = 1e-3 | k = 2 | minimize (x - 20)^2 over k in [0, 5] | reset | drun | end",
           "PROCEDURE go(n) | reset | drun | end\nk = 2 | minimize (x - 20)^2 over k | call go(1) | end",
           "REPLICATE 9 | x = 1 | end\nk = 2 | minimize (mean(x) - 20)^2 over k | reset | drun | end",
       }) {
    EXPECT_THAT(output("TMAX = 1 | x = 1 | held = 0\n" + program + model), HasSubstr(" failed)"));
    EXPECT_NEAR(number("k"), 0.95, 1e-4) << program;
    EXPECT_THAT(warnings, IsEmpty());
  }
  expect_error("TMAX = 1 | x = 1 | held = 0 | minimize x over k in [2, 3] | reset | drun | end" + model,
               "'x' cannot be followed");
}

TEST_F(Studies, DrawsOnlyTheBestPassAndMayBeLeft) {
  const std::string model = "\nDYNAMIC\nd/dt x = k\ndispt x";
  run("TMAX = 1 | minimize (x - 3)^2 over k | reset | drun | end" + model);
  EXPECT_EQ(document.figures().size(), 1U);
  run("TMAX = 1 | minimize -k over k | if k > 5 then exit | proceed | end | drun" + model);
  EXPECT_EQ(document.figures().size(), 2U);
  EXPECT_EQ(run("minimize (k - 2)^2 over k | n = n + 1 | if n = 3 then STOP | proceed | end"),
            Status::Stopped);
  interpreter->run();
  EXPECT_NEAR(number("k"), 2, 1e-6);
}

TEST_F(Studies, LeavesUnlistedRunsOutOfChosenPlots) {
  options.request.all_if_no_list = true;
  run("ARRAY a[3] | NN = 3 | drun | histogram a\nDYNAMIC\nstore a = t | y = t");
  ASSERT_EQ(document.figures().size(), 1U);
  EXPECT_EQ(document.figures()[0]->bars.size(), 1U);
}

TEST_F(Studies, EstimatesDistributions) {
  run("ARRAY x[4] | data 0, 1, 1, 3 | read x\n"
      "n = histogram(x, 1, 3) | p = density(x, 1, 1) | histogram x | density x, 0.5");
  EXPECT_EQ(number("n"), 2);
  EXPECT_NEAR(number("p"), (0.24197072 + 2 * 0.39894228 + 0.05399097) / 4, 1e-8);
  ASSERT_EQ(document.figures().size(), 1U);
  const plot::Figure& figure = *document.figures()[0];
  EXPECT_THAT(figure.bars.at(0).edges, ElementsAre(-0.5, 0.5, 1.5, 2.5, 3.5));
  EXPECT_THAT(figure.bars[0].heights, ElementsAre(0.25, 0.5, 0, 0.25));
  EXPECT_EQ(figure.series.size(), 1U);
  expect_error("ARRAY x[4] | density x, 0", "must be positive");
  expect_error("ARRAY x[4] | histogram x, 1e9", "at most");
}

TEST_F(Studies, EstimatesDistributionsInSegments) {
  run("ARRAY x[4] | data 0, 1, 1, 3 | read x | NN = 2 | drun\n"
      "DYNAMIC\nn = histogram(x, 1, 3) | p = density(x, 1, 2)");
  EXPECT_EQ(number("n"), 2);
  EXPECT_NEAR(number("p"), (0.35206533 + 2 * 0.39894228 + 0.24197072) / 8, 1e-8);
}

}  // namespace
}  // namespace orrery::script
