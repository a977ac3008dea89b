#include <fmt/core.h>

#include <cmath>
#include <random>

#include "fixture.hpp"
#include "study/uncertainty.hpp"

namespace orrery::script {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Fits : public Script {
 protected:
  Fits() { options.figures = &document; }

  /// Five points, whose line has the slope 1.97 and the intercept 0.09, and leaves a sum of squares of 0.091.
  static std::string line(const std::string& rest) {
    return "ARRAY x[5], y[5] | data 1, 2, 3, 4, 5; 2.1, 3.9, 6.2, 7.8, 10 | read x, y\n" + rest;
  }

  plot::Document document;
};

TEST_F(Fits, GivesTheErrorsOfALine) {
  run(line("fit a*x + b - y over a, b | end\nsa = se(a) | sb = se(b)"));
  EXPECT_NEAR(number("a"), 1.97, 1e-9);
  EXPECT_NEAR(number("b"), 0.09, 1e-9);
  EXPECT_NEAR(number("sa"), std::sqrt(0.091 / 3 / 10), 1e-9);
  EXPECT_NEAR(number("sb"), std::sqrt(0.091 / 3 * 1.1), 1e-9);
  EXPECT_THAT(printed, HasSubstr("1.79472 to 2.14528"));
  EXPECT_THAT(warnings, IsEmpty());

  run(line("ARRAY c[3] | i = 3 | fit c[1]*x + c[i] - y over c[1], c[i] | end\ns = se(c[3])"));
  EXPECT_NEAR(number("s"), std::sqrt(0.091 / 3 * 1.1), 1e-9);
}

TEST(Student, HasTheTabulatedBounds) {
  for (const auto& [freedom, bound] :
       {std::pair(1, 12.7062), {2, 4.3027}, {7, 2.3646}, {30, 2.0423}, {9'000'000, 1.96}})
    EXPECT_NEAR(study::student_bound(0.95, freedom), bound, 1e-4);
}

TEST_F(Fits, StopsAtABound) {
  run(line("fit a*x + b - y over a, b in [0.5, 1] | end"));
  EXPECT_EQ(number("b"), 0.5);
  EXPECT_NEAR(number("a"), (109.7 - 0.5 * 15) / 55, 1e-9);
  EXPECT_THAT(printed, HasSubstr("(its bound)"));
}

// A peak of height 2 and width 1.5 at 4, with data that lie 0.05 to either side of it.
TEST_F(Fits, DependsOnNoUnitOffsetOrBound) {
  std::mt19937 random(1);
  const auto size = [&](int decades) {
    return std::pow(10.0, static_cast<int>(random() % (2 * decades + 1)) - decades);
  };
  for (int trial = 0; trial < 60; ++trial) {
    const bool minimizes = trial % 2 == 0;
    const double time = size(12);
    const double height = size(12);
    const double offset = random() % 2 == 0 ? 0 : time * 1e4 * size(4);
    const double room = 1e8 * size(6);
    const std::string residuals = "(h*exp(-((x - c)/w)^2) - y)";
    const std::string program = fmt::format(
        "T = {} | H = {} | c0 = {} | ARRAY x[40], y[40]\n"
        "for i = 1 to 40 | u = ceil(i/2)/2 | x[i] = c0 + T*u | y[i] = H*(2*exp(-((u - 4)/1.5)^2) + "
        "0.05*(-1)^i) | next\n"
        "h = H | c = c0 + 3*T | w = T\n{} over h{}, c, w{} | end\nh = h/H | c = (c - c0)/T | w = abs(w)/T",
        time, height, offset, minimizes ? "minimize sum(" + residuals + "^2)" : "fit " + residuals,
        random() % 2 == 0 ? "" : fmt::format(" in [0, {}]", room * height),
        random() % 2 == 0 ? "" : fmt::format(" in [0, {}]", room * time));
    SCOPED_TRACE(program);
    run(program);
    EXPECT_NEAR(number("h"), 2, 1e-5);
    EXPECT_NEAR(number("c"), 4, 1e-5);
    EXPECT_NEAR(number("w"), 1.5, 1e-5);
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Fits, MinimizeFindsScalesThatTheStartDoesNotShow) {
  for (const auto& [program, least] : {
           std::pair{"minimize (x/22e-12 - 1)^2 over x in [0, 1] | end | x = x/22e-12", 1.0},
           {"minimize abs(x/22e-12 - 1) over x in [0, 1] | end | x = x/22e-12", 1},
           {"minimize ln(x/22e-12)^2 over x in [0, 1] | end | x = x/22e-12", 1},
           {"minimize (x/3e14 - 1)^2 over x | end | x = x/3e14", 1},
           {"x = 1.7e9 | minimize abs(x - 1700000027) + 5 over x | end | x = x - 1.7e9", 27},
           {"x = 1.7e9 | minimize sqrt(1 + (x - 1700000027)^2) over x | end | x = x - 1.7e9", 27},
           {"x = 1.7e9 | minimize (x - 1.7e9)^2 + 54*abs(x - 1700000090) over x | end | x = x - 1.7e9", 27},
           {"x = 1e9 | y = 1e9 | minimize abs(x - y) + 0.1*abs(x + y - 2e9 - 6) over x, y | end | x = x - "
            "1e9",
            3},
       }) {
    run(program);
    EXPECT_NEAR(number("x") / least, 1, 1e-4) << program;
    EXPECT_THAT(warnings, IsEmpty()) << program;
  }
}

TEST_F(Fits, LeavesSaddlesAndPlateaus) {
  for (const std::string statement : {
           "fit a*b*x + b - y over a, b",
           "fit a^2*x + b^2 - y over a, b",
           "a = -3 | fit lim(a)*x + b - y over a, b",
           "a = 60 | fit 9*(1 - exp(-a))*x + b - y over a, b",
           "fit abs(a)*x + b - y over a, b",
       }) {
    EXPECT_THAT(output(line(statement + " | end")), HasSubstr("sum of squares = 0.091 ")) << statement;
    EXPECT_THAT(warnings, IsEmpty()) << statement;
  }
  run("ARRAY x[9], y[9] | for i = 1 to 9 | x[i] = i/3 | next | Vector y = exp(-x) + exp(-3*x)\n"
      "a = 2 | b = 2 | fit exp(-a*x) + exp(-b*x) - y over a, b | end");
  EXPECT_NEAR(number("a") * number("b"), 3, 1e-7);
}

TEST_F(Fits, NamesWhatTheDataLeaveOpen) {
  run(line("a = 1 | b = 1 | fit a*b*x + c + 0*d - y over a, b, c, d | end\nsa = se(a) | sc = se(c)"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'d' has no effect"), HasSubstr("tell 'a' and 'b' apart")));
  EXPECT_EQ(number("sa"), HUGE_VAL);
  EXPECT_NEAR(number("sc"), std::sqrt(0.091 / 3 * 1.1), 1e-7);

  warnings.clear();
  run(line(
      "ARRAY p[5] | TMAX = 5 | a = 1 | b = 1 | w = 3 | z = 1\nfit p - y over a, b, w | reset | drun | end\n"
      "DYNAMIC\nd/dt u = a + b - 0.01*u | d/dt z = -w*z\nat x row k\np[k] = u\nend"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'w' has no effect"), HasSubstr("tell 'a' and 'b' apart")));

  warnings.clear();
  run("minimize (u - 1)^2 + 0*v over u, v | end\nfit u^2 - 2 over u | end");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'v' has no effect"), HasSubstr("too few residuals")));
  EXPECT_NEAR(number("u"), std::sqrt(2), 1e-9);
}

TEST_F(Fits, WarnsOfARunThatFillsTooFewRows) {
  const std::string model = " | end\nDYNAMIC\nd/dt u = a\nat x row k\np[k] = u\nend";
  run(line("ARRAY p[5] | TMAX = 3 | fit p - y over a | reset | drun" + model));
  run(line("ARRAY p[5] | TMAX = 5 | fit p - y over a | drunr" + model));
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("changes 2 of the residuals"), HasSubstr("the same in every pass")));
}

TEST_F(Fits, FindsAKinkBehindAnOffset) {
  run("ARRAY x[25], y[25] | for i = 1 to 25 | x[i] = i/5 | y[i] = max(3*x[i], 2) + 0.1*sin(7*i) | next\n"
      "a = 1 | b = 4 | fit max(a*x, b) - y over a, b | end\n"
      "c = 1e6 + 1 | d = 1e6 + 4 | fit max((c - 1e6)*x, d - 1e6) - y over c in [1e6, 1e9], d | end");
  EXPECT_NEAR(number("a"), 3, 0.01);
  EXPECT_NEAR(number("c") - 1e6, number("a"), 1e-7);
  EXPECT_NEAR(number("d") - 1e6, number("b"), 1e-7);
}

TEST_F(Fits, EndsWhereTheResidualsUnderflow) {
  run(line("a = 1 | fit exp(-a)*x over a | end"));
  EXPECT_GT(number("a"), 100);
}

TEST_F(Fits, FitsSubjectsAndInitialValuesThroughEvents) {
  // Each subject's x falls at the rate k times its number, and is doubled once at 0.5.
  run("ARRAY id[6], hours[6], seen[6], p[6] | data 1, 1, 1, 2, 2, 2; 0.2, 1, 3, 0.1, 0.3, 2 | read id, "
      "hours\n"
      "Vector seen = 2*exp(-0.7*id*hours) | Vector seen = seen*(1 + (seen < 0.5))\n"
      "REPLICATE 2 | end\nTMAX = 3 | k = 0.6 | x0 = 1.8\nfit p - seen over k, x0 | reset | x = x0 | drun | "
      "end\n"
      "DYNAMIC\nd/dt x = -k*replica*x\nwhen x < 0.5 and n = 0\nx = 2*x | n = 1\nend\n"
      "at hours row i where id[i] = replica\np[i] = x\nend");
  EXPECT_NEAR(number("k"), 0.7, 1e-5);
  EXPECT_NEAR(number("x0"), 2, 1e-5);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Fits, DrawsTheDataOverTheCurve) {
  run(
      line("ARRAY p[5] | TMAX = 5 | fit y - p over a | reset | drun | end\n"
           "DYNAMIC\nd/dt u = a\nat x row k\np[k] = 2*u\nend"));
  run(line("fit (a*x - y)/2 over a | end"));
  ASSERT_EQ(document.figures().size(), 4U);
  for (const std::size_t first : {0, 2}) {
    const plot::Figure& figure = *document.figures()[first];
    EXPECT_EQ(figure.x.label + figure.y.label + document.figures()[first + 1]->y.label, "xyresidual");
    EXPECT_EQ(figure.series.at(1).style, plot::Series::Style::Points);
    EXPECT_GT(figure.series.at(0).trace.strokes().at(0).size(), 100U);
    EXPECT_NEAR(figure.series.at(0).trace.strokes().at(0).back().y, 5 * 109.7 / 55, 1e-6);
  }
}

TEST_F(Fits, RefusesWhatItCannotDo) {
  expect_error(line("a = 1 | s = se(a)"), "'a' was not among the variables of the last `fit`");
  expect_error(line("fit a*x - y over a | end\nfit b*x - y over b | end\ns = se(a)"), "was not among");
  expect_error(line("ARRAY c[2] | fit c[1]*x + c[2] - y over c | end\ns = se(c)"), "needs 1 subscript");
  expect_error(line("fit a*x - y over a"), "this `fit` has no `end`");
  run(line("fit a*x + n - y over a | n = n + 1e-3 | end"));
  EXPECT_THAT(warnings.back(), HasSubstr("start afresh"));
  run("fit = 2 | se = 3 | FUNCTION influence(u) = 2*u | z = influence(fit*se)");
  EXPECT_EQ(number("z"), 12);
}

// x(1) = x0 + 2 rate + a draw, all of variance 1.
TEST_F(Fits, InfluenceRunsItsBodyAndCountsNoiseAsAnInput) {
  const std::string model = "\nDYNAMIC\nd/dt x = 2*rate\nat 0.5\nx = x + gauss()\nend";
  const std::string inputs =
      "TMAX = 1 | REPLICATE 20000 | x = gauss() | rate = gauss() | idle = ran() | end\n";
  run(inputs +
      "before = rate[7] | influence x over x, rate, idle | reset | drun | end\n"
      "mx = main_effect(x) | mr = main_effect(rate) | tr = total_effect(rate) | after = rate[7]" +
      model);
  EXPECT_NEAR(number("mx"), 1.0 / 6, 0.02);
  EXPECT_NEAR(number("mr"), 4.0 / 6, 0.03);
  EXPECT_NEAR(number("tr"), 4.0 / 6, 0.03);
  EXPECT_EQ(number("after"), number("before"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'idle' has no effect")));
  EXPECT_EQ(document.figures().back()->bars.size(), 3U);

  expect_error(inputs + "influence x over rate | drun | end" + model, "did not repeat");
  expect_error(inputs + "influence mean(x) over x | end", "one value for each replica");
  expect_error(inputs + "influence x over TMAX | end", "differs between replicas");
  run("REPLICATE 50000 | a = gauss() | unlisted = gauss() | end\ninfluence a*unlisted over a | end\n"
      "alone = main_effect(a) | in_all = total_effect(a)");
  EXPECT_NEAR(number("alone"), 0, 0.04);
  EXPECT_NEAR(number("in_all"), 1, 0.04);
  run("REPLICATE 5000 | a = ran() | twice = 2*a | end\ninfluence a + twice over a | end");
  EXPECT_THAT(warnings.back(), HasSubstr("not computed again"));
  run("REPLICATE 999 | a = ran() | b = a + ran() | end\ninfluence a*b over a, b | end");
  EXPECT_THAT(warnings.back(), HasSubstr("independent inputs"));
}

}  // namespace
}  // namespace orrery::script
