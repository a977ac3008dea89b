// Laws that `solve` keeps, and the warnings that point to it.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "warned_run.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Constraints, DoNotDependOnUnits) {
  std::mt19937 random(1);
  const auto unit = [&] { return std::pow(10.0, static_cast<int>(random() % 61) - 30); };
  for (int trial = 0; trial < 30; ++trial) {
    const double a = unit();
    const double b = unit();
    const WarnedRun run(fmt::format(R"(a = {} | b = {} | x = 3*a | y = 0.2*b
solve x, y
  {}*((x/a)^2 + (y/b)^2 - 5) = 0
  {}*(exp(y/b - 1) - x/a + 1) = 0
  end)",
                                    a, b, unit(), unit()));
    EXPECT_NEAR(run["x"] / a, 2, 1e-14) << trial;
    EXPECT_NEAR(run["y"] / b, 1, 1e-14) << trial;
  }
}

TEST(Constraints, HoldUnderEachRuleWithTheSameBitsOnBothEngines) {
  for (const char* rule : {"auto", "rk5", "rk8", "stiff", "3", "4", "10", "14"}) {
    // A pendulum, with its constraint differentiated twice and an angle that goes round.
    const std::string text = fmt::format(R"(irule {} | ERMAX = 1e-9 | DT = 0.002 | TMAX = 3 | NN = 4
y = -1 | u = 3 | w = 3 | drun
DYNAMIC
d/dt x = u | d/dt y = v
d/dt u = -pull*x | d/dt v = -pull*y - 1
solve pull, angle
  x*cos(angle) + y*sin(angle) = 0
  u^2 + v^2 - pull*(x^2 + y^2) = y
  end
when angle > PI | top = y | end
d/dt turn = w | d/dt w = -sin(turn))",
                                         rule);
    const WarnedRun run(text, Engine::Interpret);
    EXPECT_NEAR(run["angle"], run["turn"], 1e-5) << rule;
    EXPECT_NEAR(run["top"], 1, 1e-5) << rule;
    EXPECT_EQ(WarnedRun(text, Engine::Compile)["angle"], run["angle"]) << rule;
  }
}

TEST(Constraints, GiveStiffRulesTheirSlopes) {
  for (const char* rule : {"auto", "stiff", "14"}) {
    const WarnedRun run(fmt::format(R"(irule {} | ERMAX = 1e-7 | TMAX = 100 | x = 2 | drun
DYNAMIC
solve y | sinh(y) = sinh(x) | end
d/dt x = 1e9*(cos(t) - y))",
                                    rule));
    EXPECT_NEAR(run["x"], std::cos(100), 1e-5) << rule;
  }
}

std::vector<std::string> warnings_of(const std::string& segment) {
  return *WarnedRun("TMAX = 1 | drun\nDYNAMIC\n" + segment).warnings;
}

TEST(Recursions, AmongDifferentialEquationsPointToSolveAndWhite) {
  EXPECT_THAT(warnings_of("y = 1 - y | d/dt x = y"), ElementsAre(HasSubstr("`solve y`")));
  EXPECT_THAT(warnings_of("d/dt x = gauss() - x"), ElementsAre(HasSubstr("white()")));
  for (const char* harmless : {"y = 1 - y + gauss()", "d/dt x = white() - x", "d/dt x = 1 | n = n + 1",
                               "d/dt x = 1 | peak = max(peak, x)", "d/dt x = 1 | seen = x + gauss()",
                               "d/dt x = 1 | OUT | y = 1 - y", "solve y | y = cos(y) | end | d/dt x = y"})
    EXPECT_THAT(warnings_of(harmless), IsEmpty()) << harmless;
}

}  // namespace
}  // namespace orrery::testing
