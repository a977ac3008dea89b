#include <fmt/core.h>

#include <cmath>

#include "fixture.hpp"

namespace orrery::script {
namespace {

struct Example {
  const char* name;
  const char* start;
  const char* equations;  ///< They give x, from the parameter p
};

constexpr auto kExamples = std::to_array<Example>({
    {"Smooth", "x = 1", "d/dt x = v | d/dt v = -p*sin(x) - 0.1*v"},
    {"Bounces", "x = 0.5", "d/dt x = v | d/dt v = -3\nwhen x < 0\nv = -p*v\nend"},
    {"Threshold", "x = 0", "d/dt x = 2 - x\nwhen x > p\nx = 0\nend"},
    {"TimeOfAStep", "x = 0", "d/dt x = (t > p) - x"},
    {"TimeOfADose", "x = 0", "d/dt x = -x\nwhen t >= p\nx = x + 1\nend"},
    {"TimeOfAnEvent", "x = 0", "d/dt y = p + y\nwhen y > 1\nx = t\nend"},
    {"Relay", "x = 1", "d/dt x = v | d/dt v = -p*sgn(x) - 0.2*v"},
    {"Slide", "y = 1", "u = p*sgn(y) | d/dt y = 0.3*sin(t) - u | d/dt x = u*t + y"},
    {"SlideThatEnds", "x = 0.2", "d/dt x = 0.5*t - p*sgn(x)"},
    {"SlideThatAJumpEnds", "x = 0.3", "d/dt y = 1 + x | d/dt x = -0.6 - 0.5*sgn(y - p) - sgn(x)"},
    {"Friction", "x = 2", "d/dt x = v | d/dt v = -4*x - 4*p*sgn(v)"},
    {"Saturation", "x = 0", "d/dt x = v | d/dt v = sat(4*p*(1 - x)) - v"},
    {"LimitedState", "x = 0", "d/dt x = cos(t) | x = min(x, p)"},
    {"Peak", "x = 0", "d/dt y = cos(t) - p*y | x = max(x, y)"},
    {"Sampled", "x = 0", "d/dt x = u - x\nevery 0.37\nu = p*(1 - x)\nend"},
    {"Table", "ARRAY a[3], b[3] | data 0, 1, 2; 1, 3, -1 | read a, b", "d/dt x = interp(p*x, a, b)"},
    {"Constraint", "x = 1 | y = 1", "solve y\ny + y^3 = p*x\nend\nd/dt x = -y"},
    {"Vector", "STATE u[4] | u[1] = 1", "Vectr d/dt u = p*(u{-1} - u)\nx = u[4]"},
    {"Stiff", "x = 1", "d/dt y = 300*(p*x - y) | d/dt x = -y"},
    {"End", "x = 0", "d/dt y = p | d/dt x = y\nterm y - 1"},
});

class Sensitivities : public Script, public testing::WithParamInterface<Example> {
 protected:
  /// The last value of x, or of its sensitivity.
  double result(const std::string& rule, double p, bool differentiates) {
    run(fmt::format("irule {} | ERMAX = {} | TMAX = 3 | p = {} | {}\ndrun\nDYNAMIC\n{}\ns = {}", rule,
                    differentiates ? 1e-8 : 1e-12, p, GetParam().start, GetParam().equations,
                    differentiates ? "sensitivity(x, p)" : "x"));
    return number("s");
  }
};

TEST_P(Sensitivities, AgreeWithDifferencesUnderEveryNamedRule) {
  const double difference = (result("rk8", 0.8001, false) - result("rk8", 0.7999, false)) / 2e-4;
  ASSERT_GT(std::abs(difference), 0.01);
  for (const char* rule : {"auto", "rk5", "rk8", "stiff"})
    EXPECT_NEAR(result(rule, 0.8, true) / difference, 1, 1e-4) << rule;
}

INSTANTIATE_TEST_SUITE_P(models, Sensitivities, testing::ValuesIn(kExamples),
                         [](const auto& info) { return info.param.name; });

using Sensitivity = Script;

TEST_F(Sensitivity, BelongsToEachReplica) {
  // x reaches 1 at the time 1/p, and falls from there.
  run("REPLICATE 70 | p = 1 + replica/10 | way = 1 | end\nTMAX = 2 | drun\n"
      "DYNAMIC\nd/dt x = comp(way, -1, p)\nwhen x > 1\nway = -1\nend\ns = sensitivity(x, p)");
  for (std::size_t i = 0; i < 70; ++i) EXPECT_NEAR(array("s")[i], -1 / std::pow(array("p")[i], 2), 1e-6);
}

// Four directions or more share vectors, and one alone does not.
TEST_F(Sensitivity, IsTheSameAmongOthers) {
  const std::vector<std::string> names = {"a", "b", "c", "x", "u"};
  for (const char* rule : {"auto", "stiff", "3"}) {
    const auto program = fmt::format(
        "irule {} | ERMAX = 1e-9 | DT = 0.01 | TMAX = 3\n"
        "a = 1 | b = 0.3 | c = 2 | x = 1 | u = 0.5 | drun\nDYNAMIC\n"
        "d/dt x = v | d/dt v = u - a*sin(x) - b*v\nevery 0.4\nu = u/2 - x/c\nend\n",
        rule);
    const auto line = [](const std::string& name) {
      return fmt::format("by_{0} = sensitivity(x*a, {0})\n", name);
    };
    std::string all = program;
    std::vector<double> alone;
    for (const std::string& name : names) {
      run(program + line(name));
      alone.push_back(number("by_" + name));
      all += line(name);
    }
    run(all);
    for (std::size_t j = 0; j < names.size(); ++j)
      EXPECT_NEAR(number("by_" + names[j]) / alone[j], 1, 1e-6) << all;
  }
}

TEST_F(Sensitivity, WarnsOfWhatTheScriptDerives) {
  const std::string model = " | TMAX = 1 | drun\nDYNAMIC\nd/dt x = -k*x\ns = sensitivity(x/V, V)";
  run("V = 2 | k = 3 | x = 1 | shown = 2*V" + model);
  EXPECT_THAT(warnings, testing::IsEmpty());
  run("V = 2 | k = 3/V | x = 1" + model);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("'k' is computed from 'V' in the script")));
}

TEST_F(Sensitivity, GoesOnInAContinuedRunAndStartsAgainAtAReset) {
  run("p = 0.5 | x = 1 | TMAX = 1\ndrun | drun | continued = s | t = 0 | x = 1 | drun | reset | drun\n"
      "DYNAMIC\nd/dt x = -p*x\ns = sensitivity(x, p)");
  EXPECT_NEAR(number("continued"), -2 * std::exp(-1), 1e-5);
  EXPECT_NEAR(number("s"), -std::exp(-0.5), 1e-5);
}

TEST_F(Sensitivity, RefusesWhatItCannotFollow) {
  const std::string start = "p = 0.5 | q = 2*p | x = 1 | TMAX = 2 | drun\nDYNAMIC\ns = sensitivity(x, p)\n";
  expect_error(start + "d/dt x = -q*x", "no equation reads 'p'");
  expect_error(start + "d/dt x = -delayed(x, p)", "through `delayed`");
  expect_error(start + "d/dt x = u\nevery p\nu = -x\nend", "the times of `every`");
  expect_error(start + "d/dt x = -p*x\nr = sensitivity(s, p)", "second derivatives");
  for (const std::string replicas : {"", "REPLICATE 3 | v = replica/4 | end\n"}) {
    expect_error("v = 0.2 | " + replicas +
                     "x = 0.3 | p = 1 | TMAX = 2 | drun\nDYNAMIC\nr = sqrt(x^2 + v^2)\n"
                     "d/dt x = -p*x/r | d/dt v = -p*v/r\ns = sensitivity(x, p)",
                 "switches that chatter");
  }
  expect_error("irule 3 | DT = 0.01 | " + start + "d/dt x = -(x > p)", "a switch under a rule");
  expect_error("p = 1 | x = 1 | s = sensitivity(x, p)", "belongs among the equations");
}

}  // namespace
}  // namespace orrery::script
