#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "process.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// The progress bar, once the run has left t = 0.
constexpr const char* kUnderWay = "%  t = 0.";

class Console : public ::testing::Test {
 protected:
  Console() {
    folder.write("decay.src",
                 "k = 1 | x = 1 | TMAX = 4 | DT = 0.001 | irule 3\ndrun\nwrite 'done'\n"
                 "DYNAMIC\nd/dt x = -k*x\ndispt x\n");
  }

  Outcome piped(const std::string& lines) {
    return Process(folder, {}, Process::Output::Pipe, lines).finish();
  }

  /// Types at the prompt, and waits for the next one.
  static void enter(Process& console, const std::string& keys, const std::string& reply = "\n") {
    console.type(keys);
    ASSERT_TRUE(console.await(reply));
    ASSERT_TRUE(console.await("\n> "));
  }

  /// Checks a run in which k went from 1 to -1 at the time `changed`.
  void expect_exact_solution() const {
    const auto variables = nlohmann::json::parse(folder.read("end.json"));
    const double changed = variables["changed"];
    EXPECT_GT(changed, 0);
    EXPECT_LT(changed, 4);
    EXPECT_EQ(variables["t"], 4);
    EXPECT_NEAR(variables["x"], std::exp(-changed + (4 - changed)), 1e-9);
  }

  Folder folder;
};

TEST_F(Console, PausesChangesAndContinues) {
  Process console(folder, {}, Process::Output::Session);
  ASSERT_TRUE(console.await("> "));
  enter(console, "speed 0.05\n");
  console.type("run decay\n");
  ASSERT_TRUE(console.await("change> "));
  ASSERT_TRUE(console.await(kUnderWay));
  enter(console, "\x03", "Paused at t = ");
  enter(console, "k = -1 | changed = t\n");
  enter(console, "speed 0\n");
  enter(console, "drun\n");
  enter(console, "go\n", "done");
  enter(console, "export end.json\n");
  console.type("\x04");
  EXPECT_EQ(console.finish().status, 0);
  expect_exact_solution();
}

TEST_F(Console, LetsAPacedRunBeSteered) {
  Process run(folder, {"run", "decay.src", "--speed", "0.05", "--vars", "end.json"},
              Process::Output::Session);
  ASSERT_TRUE(run.await("change> "));
  ASSERT_TRUE(run.await(kUnderWay));
  run.type("k = -1 | changed = t\n");
  ASSERT_TRUE(run.await("at t = "));
  run.type("speed 0\n");
  EXPECT_EQ(run.finish().status, 0);
  expect_exact_solution();
}

TEST_F(Console, StopsAnEndlessLoop) {
  Process console(folder, {}, Process::Output::Session);
  ASSERT_TRUE(console.await("> "));
  console.type("n = 0 | write 6*7 | repeat | n = n + 1 | until 0\n");
  ASSERT_TRUE(console.await("42"));
  enter(console, "\x03", "Paused");
  enter(console, "write 100 + (n >= 0)\n", "101");
}

TEST_F(Console, CompletesAndRecalls) {
  {
    Process console(folder, {}, Process::Output::Session);
    ASSERT_TRUE(console.await("> "));
    enter(console, "stiffness = 21\n");
    enter(console, "2*stiffn\t\n", "42");
    enter(console, "run dec\t\n", "done");
  }
  Process later(folder, {}, Process::Output::Session);
  ASSERT_TRUE(later.await("> "));
  enter(later, "\x1b[A\n", "done");
}

TEST_F(Console, LosesNothingToAnError) {
  folder.write("broken.src", "x = (\n");
  const Outcome outcome = piped("run decay\na = 5\nwrite 1/0\nnonsense here\nload broken\na\nt\nlist 5\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("5\n4\n   5  d/dt x = -k*x\n"));
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("console:1:"), HasSubstr("broken.src:1:")));
}

TEST_F(Console, ReadsAStructureOverSeveralLines) {
  EXPECT_EQ(piped("for i = 1 to 2\nif i > 1 then\nwrite i\nproceed\nnext\nspeed = 3\nwrite speed\n").output,
            "2\n3\n");
}

TEST_F(Console, GoesOnAfterStopAndTraces) {
  folder.write("two.src", "a = 1\nSTOP\nb = 2*a\n");
  const Outcome outcome = piped("run two\na = 4\ntrace\ngo\n");
  EXPECT_THAT(outcome.errors, HasSubstr("STOP at two.src:2:1"));
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("b = 8"), Not(HasSubstr("a = 1"))));
}

TEST_F(Console, ExplainsAnyWord) {
  EXPECT_THAT(piped("help\n").output, AllOf(HasSubstr("load FILE"), HasSubstr("CLEARN"), HasSubstr("swtch")));
  EXPECT_THAT(piped("help drun\n").output, HasSubstr("drun {LABEL}\n    Runs a segment"));
  EXPECT_THAT(piped("help fourier\n").output, HasSubstr("FFT"));
}

}  // namespace
}  // namespace orrery::testing
