// Without `irule`, no step goes unchecked.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "warned_run.hpp"

namespace orrery::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

/// Lines that each take the kernel another way, and leave the motion of x alone.
const std::vector<std::string> kBystanders = {"",
                                              "step\nn = n + 1",
                                              "calls = calls + 1",
                                              "when t > 0.537\nn = n + 1\nend",
                                              "every 0.23\nn = n + 1\nend",
                                              "late = delayed(x, 0.31)",
                                              "when sin(9*t) > 0\nn = n + 1\nend\nlate = delayed(x, 0.03)"};

TEST(CheckedSteps, KeepHeunsBitsWhileTheyAreAdequate) {
  for (const std::string& line : kBystanders) {
    // A chain starts from rest. One derivative reads ahead, one has a draw, and one an array.
    const std::string program =
        "TMAX = 5 | DT = 0.01 | ahead = 0 | STATE u[20]\ndrun\nDYNAMIC\n"
        "d/dt a = 1 - a | d/dt b = a - b | d/dt c = b - c | d/dt d = 3*(c - d) | d/dt x = d - x\n"
        "Vectr d/dt u = u{-1} - 2*u + u{1} + sin(t)\n" +
        std::string(line.empty() ? "" : "d/dt y = 1 + ahead + 0.01*ran() | ahead = 0.1*x\n") + line;
    const WarnedRun checked(program);
    const WarnedRun plain("irule 1 | " + program);
    EXPECT_THAT(*checked.warnings, ::testing::Not(::testing::Contains(HasSubstr("divided")))) << line;
    for (const Variable& variable : plain.session.variables()) {
      const char* name = variable.name.c_str();
      EXPECT_EQ(checked.values(name), plain.values(name)) << name << " with " << line;
    }
  }
}

TEST(CheckedSteps, ShowNoErrorInAnyUnits) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto decades = [&](double low, double high) {
    return std::pow(10, low + (high - low) * std::generate_canonical<double, 30>(random));
  };
  for (int trial = 0; trial < 100; ++trial) {
    // A mode exp((-a + i w) t) about the level 1, from 0. Its second state has another unit.
    const double a = decades(-2, 2.5);
    const double w = decades(-1, 1.5);
    const double second = decades(-12, 12);
    const double metre = decades(-12, 12);
    const std::string program = fmt::format(
        "T = {} | X = {} | Y = {} | a = {} | w = {} | TMAX = 20*T | DT = 0.1*T | NN = 201\ndrun\nDYNAMIC\n"
        "d/dt x = (a*(X - x) - w*y*X/Y)/T | d/dt y = (w*(x - X)*Y/X - a*y)/T\ndispt x",
        second, metre, decades(-12, 12), a, w);
    const WarnedRun run(program);
    double worst = 0;
    for (int i = 0; i <= 200; ++i) {
      const double exact = 1 - std::exp(-a * 0.1 * i) * std::cos(w * 0.1 * i);
      worst = std::max(worst, std::abs(run.samples("x").at(i) / metre - exact));
    }
    EXPECT_LT(worst, 0.06) << program;
    EXPECT_LE(run.warnings->size(), 1U);
  }
}

TEST(CheckedSteps, CatchErrorsThatAddUp) {
  const WarnedRun oscillator("TMAX = 200*PI | DT = 0.1 | x = 1\ndrun\nDYNAMIC\nd/dt x = v | d/dt v = -x");
  EXPECT_LT(std::hypot(oscillator["x"] - 1, oscillator["v"]), 0.04);
  EXPECT_THAT(*oscillator.warnings, ElementsAre(HasSubstr("DT = 0.1 is too long")));
  EXPECT_NEAR(WarnedRun("TMAX = 20 | DT = 0.4 | x = 1\ndrun\nDYNAMIC\nd/dt x = x")["x"] / std::exp(20), 1,
              0.04);
  // A driven lag forgets its errors.
  EXPECT_THAT(*WarnedRun("TMAX = 2000 | DT = 0.1\ndrun\nDYNAMIC\nd/dt x = sin(t) - x").warnings, IsEmpty());
}

TEST(CheckedSteps, AreDividedFromTheFirstIfThatIsWrong) {
  const auto x_of = [](const std::string& start, const std::string& equations) {
    return WarnedRun("DT = 0.1 | " + start + "\ndrun\nDYNAMIC\n" + equations)["x"];
  };
  EXPECT_NEAR(x_of("TMAX = 10", "d/dt x = sin(20*t)"), (1 - std::cos(200)) / 20, 1e-4);
  EXPECT_NEAR(x_of("TMAX = 10", "d/dt x = sin(10*PI*t)^2"), 5, 1e-3);
  EXPECT_NEAR(x_of("TMAX = 0.2", "d/dt u = 1 | d/dt x = 1000*(u - x)"), 0.199, 1e-5);
  EXPECT_NEAR(x_of("TMAX = 1", "d/dt u = 1 | d/dt x = u - 1e6*x^2"), 1e-3, 1e-6);
  // Robertson's reactions.
  EXPECT_NEAR(x_of("TMAX = 40 | x = 1",
                   "d/dt x = 1e4*y*z - 0.04*x | d/dt y = 0.04*x - 1e4*y*z - 3e7*y^2 | d/dt z = 3e7*y^2"),
              0.7158271, 1e-5);
  // Predator and prey keep x - ln(x) + y - ln(y), although both come close to 0.
  const WarnedRun run(
      "TMAX = 100 | DT = 0.5 | x = 20 | y = 20\ndrun | kept = x - ln(x) + y - ln(y)\nDYNAMIC\n"
      "d/dt x = x*(1 - y) | d/dt y = y*(x - 1)");
  EXPECT_NEAR(run["kept"], 40 - 2 * std::log(20), 0.05);
}

TEST(CheckedSteps, AreDividedWithoutRunningAnythingMoreOften) {
  for (const std::string& line : kBystanders) {
    const std::string program =
        "TMAX = 2 | DT = 0.1 | n = 0 | calls = 0\ndrun\nDYNAMIC\nd/dt x = 25*(cos(t) - x)\n" + line;
    const WarnedRun run(program);
    const WarnedRun plain("irule 1 | " + program);
    EXPECT_NEAR(run["x"], 25 * (25 * std::cos(2) + std::sin(2)) / 626, 1e-4) << line;
    EXPECT_EQ(run["n"], plain["n"]) << line;
    EXPECT_EQ(run["calls"], plain["calls"]) << line;
    EXPECT_EQ(WarnedRun(program, Engine::Compile)["x"], WarnedRun(program, Engine::Interpret)["x"]) << line;
  }
}

TEST(CheckedSteps, LocateEventsAndRecordDelaysInTheirParts) {
  const WarnedRun run(
      "TMAX = 1 | DT = 0.25 | x = 1\ndrun\nDYNAMIC\nd/dt x = -20*x | late = delayed(x, 0.9)\n"
      "when x < 0.1\nfired = t\nend");
  EXPECT_NEAR(run["fired"], std::log(10) / 20, 1e-5);
  EXPECT_NEAR(run["late"], std::exp(-2), 1e-4);
}

TEST(CheckedSteps, GiveEachReplicaAndElementItsOwnParts) {
  constexpr int kCount = 70;
  const std::string times = "TMAX = 2 | DT = 0.1\n";
  for (const std::string& line : kBystanders) {
    const std::string segment = "drun\nDYNAMIC\nd/dt x = k*(cos(t) - x)\n" + line;
    const std::string replicated =
        times + fmt::format("REPLICATE {}\nk = 1.1^replica/9\nend\n", kCount) + segment;
    const WarnedRun all(replicated, Engine::Interpret);
    EXPECT_EQ(all.values("x"), WarnedRun(replicated, Engine::Compile).values("x")) << line;
    for (const int i : {0, 30, 41, 69}) {
      const WarnedRun one(times + fmt::format("k = {}\n", all.values("k")[i]) + segment);
      EXPECT_NEAR(all.values("x")[i], one["x"], 1e-14) << line << i;
    }
    if (!line.empty()) continue;
    const WarnedRun tiled(
        times + fmt::format("STATE x[{0}] | ARRAY k[{0}]\nfor i = 1 to {0} | k[i] = 1.1^i/9 | next\n"
                            "drun\nDYNAMIC\nVectr d/dt x = k*(cos(t) - x)",
                            kCount));
    EXPECT_THAT(tiled.values("x"), Pointwise(DoubleNear(1e-12), all.values("x")));
  }
}

TEST(CheckedSteps, CarryOnInAContinuedRun) {
  for (const std::string start : {"k = 1\n", "REPLICATE 9\nk = replica/4\nend\n"}) {
    const auto after = [&](int runs) {
      return WarnedRun(start +
                       fmt::format("x = 1 | DT = 1/8 | TMAX = 64/{0} | NN = 2\n"
                                   "for i = 1 to {0} | drun | next\nDYNAMIC\nd/dt x = v | d/dt v = -k*x",
                                   runs))
          .values("x");
    };
    EXPECT_EQ(after(1), after(128));
  }
}

TEST(CheckedSteps, LeaveAVeryStiffModelToAuto) {
  const WarnedRun run(
      "TMAX = 2 | DT = 0.05 | NN = 21 | MM = 2\ndrun\nDYNAMIC\n"
      "d/dt x = (1 + 1e9*lim(t - 0.72))*(sin(t) - x) + cos(t)\nstep\nn = n + 1 | seen = DT\ndispt x");
  EXPECT_EQ(run["n"], 41);
  EXPECT_EQ(run["seen"], 0.05);
  ASSERT_EQ(run.samples("t").size(), 11U);
  for (int i = 0; i <= 10; ++i) EXPECT_NEAR(run.samples("x")[i], std::sin(0.2 * i), 1e-3) << i;
  EXPECT_THAT(run.session.statistics().rule, HasSubstr("stiff"));
}

TEST(CheckedSteps, FinishBesideASwitchThatChatters) {
  const WarnedRun run(
      "TMAX = 10 | DT = 0.1 | x = 1.03\ndrun\nDYNAMIC\nd/dt x = 0.3 - sgn(x) | calls = calls + 1");
  EXPECT_NEAR(run["x"], 0, 0.003);
}

TEST(CheckedSteps, LetARelayRememberWhatItSawInAPart) {
  // A triangle wave of period 2, which turns within steps.
  const WarnedRun run(
      "TMAX = 20.2 | DT = 0.07 | p = 1 | y = 1\ndrun\nDYNAMIC\n"
      "p = sgn(p - x) | d/dt x = 2*p | d/dt y = -30*y");
  EXPECT_NEAR(run["x"], 0.4, 2e-3);
}

TEST(CheckedSteps, HonourErmaxBesideARecursion) {
  const WarnedRun run(
      "TMAX = 10 | ERMAX = 1e-9 | x = 1\ndrun\nDYNAMIC\n"
      "calls = calls + 1 | d/dt x = v | d/dt v = -x*swtch(calls)");
  EXPECT_NEAR(run["x"], std::cos(10), 1e-8);
  EXPECT_THAT(*run.warnings, IsEmpty());
}

TEST(StepSections, RunOnAClockUnderAuto) {
  for (const auto& [settings, step] : {std::pair{"NN = 11", 0.5}, {"DT = 0.25 | ERMAX = 1e-7", 0.25}}) {
    const WarnedRun run(
        fmt::format("TMAX = 10 | x = 1 | {} | ARRAY ring[9]\ndrun | drun\nDYNAMIC\nd/dt x = v | d/dt v = -x\n"
                    "tdelay late = ring(x, 1\nstep\nn = n + 1 | seen = DT",
                    settings));
    EXPECT_NEAR(run["x"], std::cos(20), 1e-5);
    EXPECT_NEAR(run["late"], std::cos(19), 1e-5);
    EXPECT_EQ(run["n"], 20 / step + 2);
    EXPECT_EQ(run["seen"], step);
    EXPECT_THAT(run.session.statistics().rule, HasSubstr("auto"));
  }
}

TEST(CheckedSteps, GiveEachMemberItsOwnCopyOfASharedState) {
  const WarnedRun run(
      "ERMAX = 1e-4 | TMAX = 0.2 | DT = 0.02 | NN = 3 | x = 1 | STATE u[64] | ARRAY push[64], seen[64]\n"
      "drun\nDYNAMIC\nd/dt x = -x | d/dt y = white() - y\nVectr d/dt u = push - u\n"
      "OUT\nVector push = ran() + 0.5*gauss() | Vector seen = x");
  EXPECT_THAT(run.values("seen"), ::testing::Each(::testing::DoubleNear(std::exp(-0.2), 1e-4)));
}

TEST(NumberedRules, WarnOfAnUnstableStep) {
  const auto warnings = [](const std::string& program) { return *WarnedRun(program).warnings; };
  const std::string decay = "TMAX = 10 | DT = 0.1 | x = 1\n{}\nDYNAMIC\nd/dt x = -k*x";
  const auto with = [&](const char* script) { return warnings(fmt::format(fmt::runtime(decay), script)); };
  EXPECT_THAT(with("irule 1 | k = 21 | drun"), ElementsAre(HasSubstr("a DT below 0.0952")));
  EXPECT_THAT(with("irule 1\nREPLICATE 21\nk = replica\nend\ndrun"), ElementsAre(HasSubstr("below 0.0952")));
  EXPECT_THAT(with("irule 3 | k = 21 | drun"), IsEmpty());
  EXPECT_THAT(with("irule 2 | k = -1 | drun"), IsEmpty());
  EXPECT_THAT(with("irule 2 | for k = 1 to 22 | drunr | next"), ElementsAre(HasSubstr("unstable")));
  EXPECT_THAT(warnings("irule 2 | TMAX = 50 | DT = 1 | x = 0.5\ndrun\nDYNAMIC\nd/dt x = 2.3*x*(1 - x)"),
              ElementsAre(HasSubstr("unstable")));
  EXPECT_THAT(warnings("irule 1 | TMAX = 20 | DT = 0.01 | STATE x[2000] | ARRAY k[2000] | k[700] = 210\n"
                       "Vector x = 1\ndrun\nDYNAMIC\nVectr d/dt x = -k*x"),
              ElementsAre(HasSubstr("below 0.00952")));
  const std::string heat =
      "\nirule 2 | TMAX = 100*DT | STATE u[200] | u[9] = 1\ndrun\nDYNAMIC\n"
      "Vectr d/dt u = u{-1} - 2*u + u{1}";
  EXPECT_THAT(warnings("DT = 0.52" + heat), ElementsAre(HasSubstr("unstable")));
  EXPECT_THAT(warnings("DT = 0.49" + heat), IsEmpty());
}

TEST(Statistics, NameTheRuleAndTheReason) {
  const auto says = [](const std::string& script, const std::string& rate = "-x") {
    const Statistics found =
        WarnedRun("TMAX = 1 | x = 1 | " + script + "drun\nDYNAMIC\nd/dt x = " + rate).session.statistics();
    return found.rule + "; " + found.reason;
  };
  EXPECT_EQ(says(""), "auto, starting with rk8; no irule, and DT is not set");
  EXPECT_EQ(says("irule 3 | "), "3; irule asks for it");
  EXPECT_EQ(says("DT = 0.1 | "), "Heun's, checked; no irule, and DT is set");
  EXPECT_EQ(says("DT = 0.1 | ", "-30*x"), "Heun's, checked and divided; no irule, and DT is set");
  EXPECT_EQ(says("", "white()"), "Heun's, checked; no irule, and noise needs a fixed DT");
}

}  // namespace
}  // namespace orrery::testing
