// Laws of `when`, `reset` and holds, against answers that are known in closed form.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "orrery/session.hpp"

namespace orrery {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;

constexpr std::array kRules = {"auto", "rk5", "stiff", "3", "4", "15"};

Session run(const std::string& program) {
  Session session = Session::from_text(program, {.engine = Engine::Interpret, .threads = 1});
  session.run();
  return session;
}

std::vector<double> values_of(const Session& session, const std::string& name) {
  const auto values = session.variable(name).values;
  return {values.begin(), values.end()};
}

double drawn(unsigned seed, double low, double high) {
  std::mt19937 generator(seed);
  return low + (high - low) * static_cast<double>(generator()) / 0x1p32;
}

/// Counts the firings of a `when` in n, and notes the time of the last.
std::string counting(const std::string& script, const std::string& lines, const std::string& condition) {
  return fmt::format("{}\nDYNAMIC\n{}\nwhen {}\nn = n + 1 | last = t\nend\n", script, lines, condition);
}

TEST(When, FiresAtTheStartOnlyIfTimeMakesItTrue) {
  const std::vector<std::pair<std::string, int>> conditions = {
      {"t >= t0", 1},         {"t = t0", 1},
      {"not (t < t0)", 1},    {"age >= 0", 1},
      {"year >= 2020", 1},    {"age^3 >= 0", 1},
      {"Step(t0)", 1},        {"mod(age, 24) < 1", 1},
      {"floor(age) = 0", 1},  {"t >= t0 and x > 0", 1},
      {"t > t0", 1},          {"t >= t0 or x > 0", 0},
      {"t >= t0 - 0.001", 0}, {"t <= t0", 0},
      {"x >= 1", 0},          {"x = 1", 0},
      {"age^2 >= 0", 0},      {"x > 0", 0},
      {"ages[2] >= 0", 1},    {"ages[1] >= 0", 0}};
  for (const char* rule : kRules) {
    for (const double start : {0.0, -3.0, drawn(1, 0, 100), 1.7e9}) {
      for (const auto& [condition, firings] : conditions) {
        const std::string program =
            counting(fmt::format("ARRAY w[2], ages[2] | w[2] = 1 | t0 = {} | t = t0 | x = 1 | TMAX = 0.25 | "
                                 "irule {}\ndrun | drun",
                                 start, rule),
                     "d/dt x = 1 | age = t - t0 | year = 2020 + age\nVector ages = w*age", condition);
        EXPECT_EQ(run(program).get("n"), firings) << program;
      }
    }
  }
}

TEST(When, FiresOnceForEachCrossingOfAnEquality) {
  for (unsigned seed = 0; seed < kRules.size() + 2; ++seed) {
    const double level = drawn(seed, 0.1, 0.9);
    const std::string script =
        fmt::format("c = {} | v = 1 | TMAX = 5 | DT = 0.01 | ERMAX = 1e-8 | irule {}\n{}\ndrun | drun", level,
                    kRules[seed % kRules.size()], seed < kRules.size() ? "" : "REPLICATE 3\nend");
    const auto check = [&](const std::string& condition, int firings, double last) {
      const std::string program =
          counting(script, "d/dt x = v | d/dt v = -x\nhour = mod(t, 3) | meets = x = c", condition);
      const Session session = run(program);
      EXPECT_THAT(values_of(session, "n"), Each(firings)) << program;
      EXPECT_THAT(values_of(session, "last"), Each(DoubleNear(last, 1e-4))) << program;
    };
    const double rise = std::asin(level);
    const double pi = std::numbers::pi;
    for (const char* condition : {"x = c", "c = x", "1e-9*x = 1e-9*c", "sin(t) = c", "x^3 = c^3", "meets"})
      check(condition, 4, 3 * pi - rise);
    check("x = c and v > 0", 2, 2 * pi + rise);
    check("x = c or t = 9.9", 5, 9.9);
    check("t = 5", 1, 5);
    check("t = c", 1, level);
    // A jump across is no crossing, but one that lands is.
    check("hour = c", 4, 9 + level);
    check("tan(t + 2) = c", 3, 3 * pi - 2 + std::atan(level));
    check("1/(t - 2) = 1/c", 1, 2 + level);
    check("hour = 0", 4, 9);
    check("floor(t/2) = 3", 1, 6);
    check("floor(t/2) = 2.5", 0, 0);
  }
}

TEST(When, AnEqualityOfCountsStaysExact) {
  for (const char* state : {"", "d/dt x = 1"}) {
    const std::string lines = fmt::format("{}\nevery 1\nk = mod(k + 1, 10)\nend", state);
    EXPECT_EQ(run(counting("TMAX = 20 | NN = 21 | drun", lines, "k = 5")).get("n"), 2);
  }
}

TEST(When, ABallBouncesOnAnEquality) {
  for (const char* rule : kRules) {
    const Session session = run(fmt::format(R"(y = 1 | TMAX = 3.6 | DT = 0.01 | ERMAX = 1e-8 | irule {}
drun
DYNAMIC
d/dt y = v | d/dt v = -2
when y = 0
  v = -0.75*v | n = n + 1
  end
)",
                                            rule));
    // It lands at 1, 2.5 and 3.625.
    EXPECT_EQ(session.get("n"), 2) << rule;
    EXPECT_NEAR(session.get("y"), 1.1 * 0.025, 1e-5) << rule;
  }
}

TEST(When, OnlyBouncesPileUpOnAnEquality) {
  EXPECT_THAT(
      [] {
        run("y = 1 | TMAX = 10 | drun\nDYNAMIC\nd/dt y = v | d/dt v = -2\nwhen y = 0\nv = -0.75*v\nend");
      },
      ::testing::ThrowsMessage<Error>(::testing::HasSubstr("pile up at t = 7")));
  // The phase grows by 100.5 PI, with ever shorter gaps.
  const std::string chirp =
      counting("phase = 0.1 | TMAX = 1 | drun", "d/dt phase = 100.5*PI*40*t^39", "sin(phase) = 0");
  EXPECT_EQ(run(chirp).get("n"), 100);
}

TEST(Reset, TakesBackWhatSectionsAssignedAndNothingElse) {
  for (const char* replicas : {"", "REPLICATE 2\nend"}) {
    Session session = run(fmt::format(R"(ARRAY a[2] + b[2] = both, c[3], log[2]
gain = 2 | a[1] = 7 | TMAX = 1 | i = 1
{}
drun | reset
i = 2 | drun
b[1] = 5 | c[3] = 6 | other = 8
reset
DYNAMIC
d/dt x = 1
when x > 0.5
  gain = 0 | c[i] = 1 | store log = t
  end
every 0.3
  Vector a = a + x + 1 | ticks = ticks + x + 1
  end
OUT
samples = 1 + x
)",
                                      replicas));
    const auto own = [&](const char* name, std::size_t size) {
      const std::vector<double> values = values_of(session, name);
      return std::vector(values.end() - static_cast<std::ptrdiff_t>(size), values.end());
    };
    EXPECT_THAT(own("gain", 1), ElementsAre(2));
    EXPECT_THAT(own("ticks", 1), ElementsAre(0));
    EXPECT_THAT(own("both", 4), ElementsAre(7, 0, 5, 0));
    EXPECT_THAT(own("c", 3), ElementsAre(0, 0, 6));
    EXPECT_THAT(own("log", 2), ElementsAre(DoubleNear(0.5, 1e-9), 0));
    EXPECT_THAT(own("samples", 1), ElementsAre(DoubleNear(2, 1e-9)));
  }
}

TEST(Replicas, EndWithWhatASingleRunEndsWith) {
  constexpr const char* kSegment = R"(DYNAMIC
d/dt x = 1
u = 2*t | twice = 2*u | wave = Sine(7) | constant = 3
Vector w = t
every 0.7
  ticks = ticks + 1 | smooth = LowPass(1, 1, 0)
  end
every 9 from 2
  late = 1
  end
{}
OUT
samples = samples + 1 | store log = t
)";
  for (const char* ending : {"term t - k", "term x - k", "when x > k\nterm\nend", "OUT\nterm t - k"}) {
    for (const char* rule : {"rk5", "3"}) {
      const std::string script =
          fmt::format("ARRAY w[2], log[9] | TMAX = 4 | NN = 9 | DT = 0.05 | irule {}\n", rule);
      const std::string rest = "\ndrun\n" + fmt::format(kSegment, ending);
      const Session all = run(script + "REPLICATE 3\nk = replica + 0.23\nend" + rest);
      EXPECT_THAT(values_of(all, "constant"), ElementsAre(3));
      for (const int replica : {1, 2, 3}) {
        const Session single = run(fmt::format("{}k = {} + 0.23{}", script, replica, rest));
        for (const char* name : {"u", "twice", "wave", "w", "ticks", "smooth", "late", "samples", "log"}) {
          const std::vector<double> expected = values_of(single, name);
          const std::vector<double> found = values_of(all, name);
          ASSERT_EQ(found.size(), 3 * expected.size()) << name << rest;
          EXPECT_THAT(std::span(found).subspan((replica - 1) * expected.size(), expected.size()),
                      ::testing::Pointwise(DoubleNear(1e-9), expected))
              << name << rule << rest;
        }
      }
    }
  }
}

TEST(Controllers, KeepNoOffsetAfterSaturating) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    for (const double ki : {0.0, 1e-9, 2.0}) {
      const Session session = run(fmt::format(R"(kp = {} | ki = {} | TMAX = 60
drun
DYNAMIC
d/dt x = PIDContinuous(1 - x, kp, ki, 0.1, 100, -1, 1)
d/dt y = u
every 0.05
  u = PIDLimited(1 - y, kp, ki, 0.1, -1, 1)
  end
)",
                                              drawn(seed, 2, 6), ki));
      for (const char* name : {"x", "y"}) EXPECT_NEAR(session.get(name), 1, 1e-5) << name << ' ' << ki;
    }
  }
}

TEST(Holds, WorkInTheContinuousPart) {
  for (const auto& [rule, tolerance] : {std::pair{"3 | DT = 0.001", 2e-3}, {"auto", 0.05}}) {
    for (const char* state : {"d/dt x = 1", "x = Integral(1, 0)"}) {
      const Session session = run(fmt::format(R"(ARRAY gains[2], peaks[2] | gains[1] = 1 | gains[2] = 2
TMAX = 2.5 | irule {}
drun | reset | drun
DYNAMIC
u = sin(t)
relay = Schmitt(u, 0.5, 0.9) | off = Schmitt(u, 0.7, 0.9)
peak = PeakHold(u - 3) | play = Backlash(u, 0.4, 0) | loop = Hysteresis(u, 0.4, 0.5)
held = TrackHold(u, 1 - t)
Vector peaks = PeakHold(gains*u)
{}
area = Integral(relay, 0)
)",
                                              rule, state));
      SCOPED_TRACE(fmt::format("{}, {}", rule, state));
      EXPECT_EQ(session.get("relay"), 1);
      EXPECT_EQ(session.get("off"), 0);
      EXPECT_NEAR(session.get("area"), 2.5 - std::asin(0.9), tolerance);
      EXPECT_NEAR(session.get("peak"), -2, tolerance);
      EXPECT_NEAR(session.get("play"), std::sin(2.5) + 0.2, tolerance);
      EXPECT_NEAR(session.get("loop"), (std::sin(2.5) + 0.2) / 2, tolerance);
      EXPECT_NEAR(session.get("held"), std::sin(1), tolerance);
      EXPECT_THAT(values_of(session, "peaks"),
                  ElementsAre(DoubleNear(1, tolerance), DoubleNear(2, tolerance)));
    }
  }
}

TEST(Holds, OtherDelaysStillNeedAClock) {
  for (const char* value : {"Delay(u, 0)", "Delay(y, 0) + 1", "max(0.9*Delay(y, 0), u)", "not Delay(y, 0)",
                            "RateBound(u, 1, 0)", "MovingAverage(u, 3, 0)"}) {
    const std::string program =
        fmt::format("BLOCK B(u; y)\ny = {}\nend\nTMAX = 1 | drun\nDYNAMIC\nd/dt x = B(t)\n", value);
    EXPECT_THAT([&] { run(program); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr("continuous part")))
        << value;
  }
}

}  // namespace
}  // namespace orrery
