// white() keeps its law across events and divided steps. The bounds are about four standard errors.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "warned_run.hpp"

namespace orrery::testing {
namespace {

TEST(WhiteNoise, KeepsItsLawWhateverCutsTheSteps) {
  int seed = 0;
  for (const char* rule : {"irule 1 | DT = 0.01", "irule 3 | DT = 0.05", "DT = 0.01", "DT = 0.5", "NN = 2"}) {
    for (const char* cut : {"", "when y > 0.2\ny = 0\nend", "every 0.37\ny = 0\nend"}) {
      // w is Brownian motion, and x an Ornstein-Uhlenbeck process on the same noise.
      const std::string program = fmt::format(
          "SEED {} | TMAX = 2 | {}\nREPLICATE 4000\nx = 0\nend\ndrun\n"
          "centre = mean(w) | spread = variance(w) | settled = variance(x) | shared = covariance(x, w)\n"
          "DYNAMIC\ne = white() | d/dt w = e | d/dt x = e - 5*x | d/dt y = e\n{}",
          ++seed, rule, cut);
      SCOPED_TRACE(program);
      const WarnedRun run(program);
      EXPECT_NEAR(run["centre"], 0, 0.09);
      EXPECT_NEAR(run["spread"], 2, 0.18);
      EXPECT_NEAR(run["settled"], 0.1, 0.01);
      EXPECT_NEAR(run["shared"], 0.2, 0.031);
    }
  }
}

TEST(WhiteNoise, FollowsOnePathHoweverAStepIsDivided) {
  const auto end_of = [](const std::string& rest) {
    return WarnedRun("TMAX = 5 | DT = 0.1\ndrun\nDYNAMIC\ne = white() | d/dt w = e\n" + rest)["w"];
  };
  const double whole = end_of("");
  EXPECT_NEAR(end_of("d/dt x = e - 100*x"), whole, 1e-12);
  EXPECT_NEAR(end_of("when sin(17*t) > 0\nn = n + 1\nend"), whole, 1e-12);
  EXPECT_NEAR(end_of("d/dt x = e - 100*x\nwhen x > 0.05\nn = n + 1\nend"), whole, 1e-9);
}

TEST(WhiteNoise, IsStratonovichsInADividedStep) {
  // x = exp(w)
  const WarnedRun run(
      "TMAX = 4 | DT = 1 | ERMAX = 1e-6 | x = 1\ndrun\nDYNAMIC\ne = white() | d/dt w = e | d/dt x = x*e");
  EXPECT_NEAR(std::log(run["x"]), run["w"], 1e-3);
}

}  // namespace
}  // namespace orrery::testing
