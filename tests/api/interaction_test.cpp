// What a front end does to a session: rerun, pause, change, pace.

#include <gmock/gmock.h>

#include <chrono>
#include <cmath>

#include "orrery/session.hpp"

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// A session that pauses once, soon after t = 1. Its pace makes the engine report at short intervals.
class Paused {
 public:
  explicit Paused(const std::string& text)
      : session(
            Session::from_text(text, {.speed = 100, .histories = true, .callbacks = {.progress = watch()}})) {
    EXPECT_EQ(session.run(), Status::Paused);
    time = session.get("t");
    EXPECT_GE(time, 1);
    EXPECT_LT(time, 4);
  }

  Session session;
  double time = 0;

 private:
  std::function<void(double, double)> watch() {
    return [this, armed = true](double now, double) mutable {
      if (now >= 1 && std::exchange(armed, false)) session.interrupt();
    };
  }
};

class EachRule : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string program(const std::string& segment) {
    return "k = 1 | x = 1 | n = 0 | TMAX = 5 | NN = 501 | DT = 0.005 | ERMAX = 1e-10 | irule " + GetParam() +
           "\ndrun\nruns = runs + 1\nDYNAMIC\n" + segment + "\ndispt x\n";
  }
};

INSTANTIATE_TEST_SUITE_P(Pause, EachRule, ::testing::Values("3", "4", "rk5", "auto", "stiff", "15"));

TEST_P(EachRule, LeavesNoTraceInTheResults) {
  const std::string text = program("d/dt x = n - k*x\nevery 0.3\nn = ran()\nend");
  Session straight = Session::from_text(text, {.histories = true});
  straight.run();
  Paused paused(text);
  EXPECT_EQ(paused.session.go(), Status::Finished);
  ASSERT_EQ(paused.session.histories().size(), 1);
  EXPECT_EQ(paused.session.histories()[0].columns, straight.histories()[0].columns);
  EXPECT_EQ(paused.session.statistics().steps, straight.statistics().steps);
}

TEST_P(EachRule, TakesAChangeFromThatInstantToTheOriginalEnd) {
  Paused paused(program("d/dt x = -k*x"));
  paused.session.execute("k = -0.5");
  EXPECT_EQ(paused.session.go(), Status::Finished);
  EXPECT_EQ(paused.session.get("t"), 5);
  EXPECT_NEAR(paused.session.get("x"), std::exp(-paused.time + 0.5 * (5 - paused.time)), 1e-7);
  EXPECT_EQ(paused.session.histories()[0]["t"].size(), 501);
}

TEST_P(EachRule, EndsByAChangedTmax) {
  Paused paused(program("d/dt x = -k*x"));
  paused.session.set("TMAX", 6);
  paused.session.go();
  EXPECT_DOUBLE_EQ(paused.session.get("t"), 6);
  EXPECT_NEAR(paused.session.get("x"), std::exp(-6), 1e-8);
}

TEST_P(EachRule, IsEndedByATypedDrunAndUndoneByReset) {
  Paused paused(program("d/dt x = -k*x"));
  paused.session.execute("drun");
  EXPECT_EQ(paused.session.go(), Status::Finished);
  EXPECT_EQ(paused.session.get("t"), 5);
  EXPECT_EQ(paused.session.get("runs"), 1);
  paused.session.execute("reset");
  EXPECT_EQ(paused.session.get("t"), 0);
  EXPECT_EQ(paused.session.get("x"), 1);
}

TEST(Pause, ChangesAPacedArrayModelAtOnce) {
  Paused paused(
      "k = 1 | TMAX = 5 | DT = 0.005 | irule 3 | STATE x[500] | Vector x = 1\ndrun\nDYNAMIC\nVectr d/dt x = "
      "-k*x\n");
  paused.session.execute("k = 0");
  paused.session.set_speed(0);
  paused.session.go();
  EXPECT_EQ(paused.session.get("t"), 5);
  EXPECT_NEAR(paused.session.variable("x").values[499], std::exp(-paused.time), 1e-9);
}

TEST(Pause, LetsReplicasFinishAsTheyBeganAndSaysSo) {
  Session* running = nullptr;
  std::string warning;
  Session session = Session::from_text(
      "k = 1 | TMAX = 1 | DT = 0.001 | irule 3\nREPLICATE 20000\nx = 1\nend\ndrun\nDYNAMIC\nd/dt x = -k*x\n",
      {.callbacks = {.warn = [&](std::string_view text) { warning = text; },
                     .progress =
                         [&](double, double) {
                           if (running != nullptr) std::exchange(running, nullptr)->interrupt();
                         }}});
  running = &session;
  ASSERT_EQ(session.run(), Status::Paused);
  EXPECT_EQ(session.paused_run(), PausedRun::Scattered);
  EXPECT_THROW(session.execute("mean(x)"), Error);
  session.execute("k = 2 | TMAX = 3 | ARRAY other[2]");
  EXPECT_EQ(session.go(), Status::Finished);
  EXPECT_THAT(warning, HasSubstr("only in the next run"));
  for (const double x : session.variable("x").values) ASSERT_NEAR(x, std::exp(-1), 1e-10);
}

TEST(Pause, RefusesAValueThatTheRunWouldIgnore) {
  Paused paused("TMAX = 5 | DT = 0.005\ndrun\nDYNAMIC\nd/dt x = 1\ny = 2*x\nOUT\npeak = max(peak, x)\n");
  EXPECT_THROW(paused.session.execute("y = -1"), Error);
  paused.session.execute("x = 0 | peak = 50");
  EXPECT_THAT(paused.session.assigned(), ElementsAre(FieldsAre("peak", 50), FieldsAre("x", 0)));
  paused.session.go();
  EXPECT_NEAR(paused.session.get("y"), 2 * (5 - paused.time), 1e-9);
  EXPECT_EQ(paused.session.get("peak"), 50);
}

TEST(Pace, HoldsARunBackToTheWallClock) {
  Session session = Session::from_text("TMAX = 1 | DT = 0.001\ndrun\nDYNAMIC\nd/dt x = 1\n", {.speed = 10});
  const auto start = std::chrono::steady_clock::now();
  session.run();
  EXPECT_GT(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(80));
  EXPECT_NEAR(session.get("x"), 1, 1e-12);
}

constexpr const char* kDeclaring =
    "n = 3 | k = -1/2 | half = k/2 | TMAX = 2 | DT = 0.001 | irule 3\n"
    "STATE x[n] | FUNCTION f(u) = u\n"
    "Vector x = 1\n"
    "drun\n"
    "DYNAMIC\n"
    "Vectr d/dt x = f(k)*x\n"
    "y = x[1] | z = 2*y\n"
    "every 0.5\n"
    "ticks = ticks + 1 + 0*ran()\n"
    "end\n"
    "dispt y\n";

TEST(Rerun, BuildsAndCompilesNothingForAnotherValue) {
  Session session = Session::from_text(kDeclaring, {.engine = Engine::Compile});
  session.run();
  EXPECT_GT(session.statistics().compile_seconds, 0);
  session.set_parameters({{"k", 1}});
  session.run();
  EXPECT_EQ(session.statistics().build_seconds, 0);
  EXPECT_EQ(session.statistics().compile_seconds, 0);
  EXPECT_NEAR(session.get("y"), std::exp(2), 1e-10);
  EXPECT_EQ(session.get("ticks"), 5);
}

TEST(Rerun, FollowsAChangedDeclaration) {
  Session session = Session::from_text(kDeclaring);
  session.run();
  session.set_parameters({{"n", 40}});
  session.run();
  EXPECT_NEAR(session.variable("x").values[39], std::exp(-1), 1e-10);
}

TEST(Rerun, NoticesAVariableThatIsNoLongerSet) {
  Session session =
      Session::from_text("a = 1 | TMAX = 1\nif a then b = 2 | proceed\ndrun\nDYNAMIC\nd/dt x = b\n");
  session.run();
  session.set_parameter("a", 0);
  EXPECT_THROW(session.run(), Error);
}

TEST(Line, ThatIsAnExpressionPrintsItsValue) {
  Session session = Session::from_text("gain = 3\n");
  session.run();
  session.execute("gain");
  session.execute("2*gain + 1");
  session.execute("3 - 1");
  EXPECT_EQ(session.output(), "3\n7\n2\n");
}

TEST(Constants, AreTheNamesThatAreFirstGivenANumber) {
  EXPECT_THAT(Session::from_text("a = -1/2 | b = a\nb = 2 | c = 3 | a = 4\n").constants(),
              ElementsAre(FieldsAre("a", -0.5, "program", 1, 1), FieldsAre("c", 3, "program", 2, 9)));
}

TEST(Constants, AreWholeIfTheyGiveASizeOrACount) {
  const Session session =
      Session::from_text("n = 3 | m = 2 | a = 1\nARRAY u[n + 1]\nfor i = 1 to m | u[i] = a | next\n");
  EXPECT_THAT(session.whole_numbers(), ElementsAre("MM", "NN", "i", "m", "n"));
}

TEST(Include, TakesTheTextThatTheHostGives) {
  const auto text_of = [](const std::filesystem::path& file) { return "a = " + file.stem().string(); };
  Session session = Session::from_text("include '7.src'\n", {.callbacks = {.included_text = text_of}});
  session.run();
  EXPECT_EQ(session.get("a"), 7);
}

TEST(Curves, ShowAReplicatedVariableAsItsMean) {
  Session session = Session::from_text(
      "TMAX = 1\nREPLICATE 9\nv = replica\nend\ndrun\nDYNAMIC\nd/dt x = v | d/dt v = -x\ndispt x\n",
      {.curves = {{.y = "v"}}});
  session.run();
  ASSERT_EQ(session.figures().size(), 1);
  EXPECT_THAT(session.figures()[0].json(), AllOf(HasSubstr("mean(x)"), HasSubstr("mean(v)")));
}

TEST(Curves, JoinTheTimePlotOrGetTheirOwn) {
  Session session = Session::from_text(kDeclaring);
  session.set_curves({{.y = "z"},
                      {.y = "ticks", .apart = true},
                      {.x = "y", .y = "z"},
                      {.y = "absent"},
                      {.y = "x[2]"},
                      {.y = "x[9]"}});
  session.run();
  const std::vector<Figure> figures = session.figures();
  ASSERT_EQ(figures.size(), 3);
  EXPECT_THAT(figures[0].json(),
              AllOf(HasSubstr(R"("y")"), HasSubstr(R"("z")"), Not(HasSubstr(R"("ticks")"))));
  EXPECT_THAT(figures[0].json(), HasSubstr("x[2]"));
  EXPECT_THAT(figures[1].json(), HasSubstr(R"("ticks")"));
  EXPECT_THAT(figures[2].json(), Not(HasSubstr(R"("t")")));
  EXPECT_THAT(session.undrawn_curves(), ElementsAre(Field(&Curve::y, "absent"), Field(&Curve::y, "x[9]")));
}

}  // namespace
}  // namespace orrery
