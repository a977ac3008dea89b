#include <gmock/gmock.h>

#include <cmath>

#include "orrery/session.hpp"

namespace orrery {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr const char* kLag =
    "k = 2 | u = 1 | TMAX = 1 | ERMAX = 1e-10 | rate = 3*k\n"
    "drun\n"
    "DYNAMIC\n"
    "d/dt x = rate*(u - x)\n"
    "dispt x\n";

// It remembers in every way: a state, a clock, a block, a delay, a sampled section and random draws.
constexpr const char* kNoisyLoop =
    "DYNAMIC\n"
    "d/dt x = u + noise - delayed(x, 0.15)\n"
    "every 0.03\n"
    "  u = LowPass(1 - x, 5, 0)\n"
    "  end\n"
    "OUT\n"
    "noise = gauss()\n";

Session started(const std::string& text) {
  Session session = Session::from_text(text);
  session.start();
  return session;
}

std::vector<double> values_of(const Session& session, const char* name) {
  const std::span<double> values = session.variable(name).values;
  return {values.begin(), values.end()};
}

TEST(Stepping, FollowsTheHostsInput) {
  Session session = started(kLag);
  EXPECT_EQ(session.get("x"), 0);
  for (int i = 0; i < 7; ++i) EXPECT_EQ(session.step(0.5 / 7), Status::Finished);
  session.set("u", 0);
  session.step(0.25);
  EXPECT_NEAR(session.get("t"), 0.75, 1e-15);
  EXPECT_NEAR(session.get("x"), -std::expm1(-3) * std::exp(-1.5), 1e-9);
  EXPECT_EQ(session.get("TMAX"), 1);
}

TEST(Stepping, FindsPlainNumbersWithoutErrors) {
  Session session = Session::from_text("ARRAY a[2]\nCOMPLEX z\nk = 3");
  session.run();
  EXPECT_EQ(session.find_number("k"), 3);
  for (const char* name : {"a", "z", "absent"}) EXPECT_EQ(session.find_number(name), std::nullopt) << name;
}

TEST(Stepping, NeedsNoStartNorTmaxNorDrun) {
  Session session = Session::from_text("x = 1\nDYNAMIC\nd/dt x = -x\nterm 0.5 - x\n");
  EXPECT_EQ(session.step(0.5), Status::Finished);
  EXPECT_EQ(session.step(0.5), Status::Stopped);
  EXPECT_NEAR(session.get("t"), std::log(2), 1e-5);
}

TEST(Stepping, AgreesWithOneRun) {
  const std::string text =
      std::string("u = 0 | noise = 0 | TMAX = 1 | NN = 11 | DT = 0.01 | irule 3\ndrun\n") + kNoisyLoop;
  Session whole = Session::from_text(text);
  whole.run();
  Session stepped = started(text);
  for (const double span : {0.1, 0.4, 0.2, 0.3}) stepped.step(span);
  EXPECT_NEAR(stepped.get("x"), whole.get("x"), 1e-9);
  EXPECT_THAT([&] { stepped.step(0.15); },
              ThrowsMessage<Error>(HasSubstr("a multiple of TMAX/(NN - 1) = 0.1")));
  EXPECT_THAT([&] { stepped.step(-1); }, ThrowsMessage<Error>(HasSubstr("positive")));
}

TEST(Snapshot, RepeatsTheSameBitsInAnySessionOfTheProgram) {
  for (const char* setup : {"irule 3", "irule auto", "irule 3\nREPLICATE 5\nx = ran()\nend"}) {
    SCOPED_TRACE(setup);
    const std::string text = std::string("u = 0 | noise = 0 | TMAX = 1 | NN = 11 | DT = 0.01 | ") + setup +
                             "\ndrun\n" + kNoisyLoop;
    Session session = started(text);
    const Snapshot beginning = session.snapshot();
    session.step(0.4);
    const Snapshot middle = session.snapshot();
    session.step(0.3);
    const std::vector<double> expected = values_of(session, "x");

    Session other = started(text);
    for (Session* again : {&session, &other}) {
      again->restore(middle);
      again->step(0.3);
      EXPECT_EQ(values_of(*again, "x"), expected);
      again->restore(beginning);
      again->step(0.4);
      again->step(0.3);
      EXPECT_EQ(values_of(*again, "x"), expected);
    }
    EXPECT_THAT([&] { started(kLag).restore(middle); }, ThrowsMessage<Error>(HasSubstr("another program")));
  }
}

TEST(Sweep, GivesEachReplicaItsValueAndWhatFollowsFromIt) {
  Session session = Session::from_text(kLag, {.sweep = {{"k", {0, 1, 2}}, {"u", {1, 2, 3}}}});
  session.run();
  EXPECT_THAT(values_of(session, "x"),
              ElementsAre(0, DoubleNear(-2 * std::expm1(-3), 1e-8), DoubleNear(-3 * std::expm1(-6), 1e-8)));
  session.set_sweep({{"k", {2, 1, 0}}, {"u", {1, 1, 1}}});
  session.run();
  EXPECT_NEAR(values_of(session, "x")[0], -std::expm1(-6), 1e-8);
  EXPECT_EQ(session.statistics().build_seconds, 0);
  session.set_sweep({});
  session.run();
  EXPECT_NEAR(session.get("x"), -std::expm1(-6), 1e-8);
}

TEST(Sweep, LetsEachReplicaSolveItsOwnEquations) {
  const auto near = [](double value) { return DoubleNear(value, 1e-12); };
  Session session = Session::from_text("k = 16 | y = 1\nsolve y, z\ny^2 = abs(k)\nz = y + 1\nend\nw = 2*z",
                                       {.sweep = {{"k", {1, 4, 9}}}});
  session.run();
  EXPECT_THAT(values_of(session, "w"), ElementsAre(near(4), near(6), near(8)));
  session.set_sweep({});
  session.run();
  EXPECT_THAT(values_of(session, "w"), ElementsAre(near(10)));
  session.set_sweep({{"y", {-1, 1}}});
  session.run();
  EXPECT_THAT(values_of(session, "w"), ElementsAre(near(-6), near(10)));

  Session pooled = Session::from_text("k = 1\nsolve c\nc*mean(k) = 6\nend", {.sweep = {{"k", {1, 3}}}});
  pooled.run();
  EXPECT_THAT(values_of(pooled, "c"), ElementsAre(near(3)));
}

TEST(Sweep, RefusesWhatIsNoEnsemble) {
  const auto refuses = [](const std::string& text, const Options& options, const char* message) {
    EXPECT_THAT([&] { Session::from_text(text, options).run(); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  refuses(kLag, {.sweep = {{"k", {1, 2}}, {"u", {1}}}}, "2 values of 'k', but 1 of 'u'");
  refuses(kLag, {.sweep = {{"k", {}}}}, "no values");
  refuses(kLag, {.sweep = {{"TMAX", {1, 2}}}}, "all replicas share");
  refuses(kLag, {.sweep = {{"q", {1, 2}}}}, "never assigns");
  refuses("k = 1 | DT = 1/k", {.sweep = {{"k", {1, 2}}}}, "'DT' cannot take a value for each replica");
  refuses("k = 1\nREPLICATE 3\nend", {.sweep = {{"k", {1, 2}}}}, "3 replicas, but the sweep has 2");
}

TEST(Variables, ComplexOnesArePairs) {
  Session session = Session::from_text("COMPLEX z, w[2]\nz = 3 + 4*j | w[2] = z*z");
  session.run();
  EXPECT_TRUE(session.variable("z").is_complex);
  EXPECT_THAT(session.variable("w").shape, ElementsAre(2, 2));
  EXPECT_THAT(values_of(session, "w"), ElementsAre(0, 0, -7, 24));
  EXPECT_EQ(session.variables().back().name, "z");
  session.set("z", 5);
  EXPECT_THAT(values_of(session, "z"), ElementsAre(5, 0));
}

}  // namespace
}  // namespace orrery
