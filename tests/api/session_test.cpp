#include "orrery/session.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <thread>

#include "../support/folder.hpp"

namespace orrery {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

// Euler's rule gives x = k t exactly.
constexpr const char* kRamp =
    "k = 2 | x = 0 | TMAX = 1 | NN = 3 | DT = 0.5 | irule 2\n"
    "drun\n"
    "DYNAMIC\n"
    "y = 10*x\n"
    "d/dt x = k\n"
    "dispt x\n";

TEST(Session, RunsAfreshWithNewParameters) {
  Session session = Session::from_text(kRamp, {.parameters = {{"k", 3}}});
  EXPECT_EQ(session.run(), Status::Finished);
  EXPECT_EQ(session.get("x"), 3);
  session.set_parameter("k", 5);
  session.run();
  EXPECT_EQ(session.get("x"), 5);
  EXPECT_EQ(session.figures().size(), 1);
  EXPECT_EQ(session.statistics().runs, 1);
}

TEST(Session, KeepsAHistoryForEachRunAndItsContinuations) {
  Session session = Session::from_text(kRamp, {.histories = true, .record = {"y"}});
  session.run();
  session.execute("reset | k = 4 | drun | drun");
  ASSERT_EQ(session.histories().size(), 2);
  EXPECT_THAT(session.histories()[0]["t"], ElementsAre(0, 0.5, 1));
  EXPECT_THAT(session.histories()[0]["y"], ElementsAre(0, 10, 20));
  EXPECT_EQ(session.histories()[1]["x"].back(), 8);
  EXPECT_THROW(std::ignore = session.histories()[0]["z"], Error);
}

TEST(Session, ChangesVariablesAtAStopAndGoesOn) {
  Session session = Session::from_text("ARRAY A[2,2] | b = 1\nSTOP\nwrite A[2,1]*b\n");
  EXPECT_EQ(session.run(), Status::Stopped);
  EXPECT_THAT(session.position(), StartsWith("program:2:"));
  EXPECT_THAT(session.variable("A").shape, ElementsAre(2, 2));
  session.set("A", std::array{1.0, 2.0, 3.0, 4.0});
  session.set("b", 7);
  EXPECT_THAT([&] { session.set("A", std::array{1.0}); }, ThrowsMessage<Error>(HasSubstr("4 elements")));
  EXPECT_THAT([&] { return session.get("A"); }, ThrowsMessage<Error>(HasSubstr("is an array")));
  EXPECT_THROW(session.set("unknown", 1), Error);
  EXPECT_TRUE(session.can_go());
  EXPECT_EQ(session.go(), Status::Finished);
  EXPECT_EQ(session.output(), "21\n");
}

TEST(Session, ErrorsCarryTheirPlaceAndLoseNothing) {
  Session session = Session::from_text("gain = 4\nx = gian\n", {}, "model.src");
  try {
    session.run();
    FAIL() << "an undefined name is an error";
  } catch (const Error& error) {
    EXPECT_EQ(std::tie(error.file, error.line, error.column), std::tuple("model.src", 2, 5));
    EXPECT_THAT(error.hint, HasSubstr("gain"));
  }
  EXPECT_EQ(session.get("gain"), 4);
}

TEST(Session, PausesWhenAnotherThreadInterrupts) {
  std::thread other;
  Session* running = nullptr;
  const auto print = [&](std::string_view) {
    if (!other.joinable()) other = std::thread([&] { running->interrupt(); });
  };
  Session session = Session::from_text("write 1\nfor i = 1 to 1e15\nnext\n", {.callbacks = {.print = print}});
  running = &session;
  EXPECT_EQ(session.run(), Status::Paused);
  other.join();
  EXPECT_TRUE(session.can_go());
}

TEST(Session, AbandonsAStabilityAnalysisAndStartsItAgain) {
  std::thread other;
  Session* running = nullptr;
  const auto print = [&](std::string_view text) {
    if (text != "1\n") return;
    other = std::thread([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      running->interrupt();
    });
  };
  Session session = Session::from_text(
      "irule 2 | TMAX = 1e12 | NN = 11 | DT = 0.05 | u = 0 | write 1\nstability\n"
      "DYNAMIC\nd/dt x = u\nOUT\nu = -5*x\n",
      {.callbacks = {.print = print}});
  running = &session;
  EXPECT_EQ(session.run(), Status::Paused);
  other.join();
  session.execute("TMAX = 1");
  EXPECT_EQ(session.go(), Status::Finished);
  EXPECT_NEAR(session.get("RADIUS"), 1 - 5 * 0.1, 1e-9);
}

TEST(Session, KeepsBothEndsOfALongOutput) {
  Session session = Session::from_text("for i = 1 to 500000\nwrite i\nnext\n");
  session.run();
  const std::string output = session.output();
  EXPECT_LT(output.size(), 1100000);
  EXPECT_TRUE(::testing::Value(
      output, AllOf(StartsWith("1\n2\n"), HasSubstr("lines left out"), EndsWith("\n500000\n"))));
}

TEST(Session, OpensOnlyTheFilesThatItMay) {
  const testing::Folder folder;
  const auto may_open = [](const std::filesystem::path&, bool for_writing) { return !for_writing; };
  Session session = Session::from_text("connect 'out.txt' as output 1\n",
                                       {.callbacks = {.may_open = may_open}}, folder / "model.src");
  EXPECT_THAT([&] { session.run(); }, ThrowsMessage<Error>(HasSubstr("may not write")));
  EXPECT_EQ(folder.file_count(), 0);
}

TEST(Session, SavesVariablesAsJson) {
  const testing::Folder folder;
  Session session = Session::from_text("ARRAY A[2,3] | A[2,1] = 0.1 + 0.2 | b = 1\n");
  session.run();
  session.set("b", INFINITY);
  session.save_variables(folder / "a.json");
  EXPECT_THAT(folder.read("a.json"),
              AllOf(HasSubstr("\"A\": [[0,0,0],[0.30000000000000004,0,0]]"), HasSubstr("\"b\": null")));
}

}  // namespace
}  // namespace orrery
