#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "warned_run.hpp"

namespace orrery::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(BackwardRuns, WorkUnderEveryRule) {
  for (const char* rule : {"DT = 0.001", "DT = -0.001", "ERMAX = 1e-10", "irule rk5", "irule stiff",
                           "irule 3 | DT = 0.01", "irule 4 | ERMAX = 1e-7", "irule 15 | ERMAX = 1e-8"}) {
    for (const char* event : {"", "when t <= 0.25\nfired = t\nend\n", "step\nfired = 0.25\n"}) {
      // x = exp(sin(t))
      const std::string program = fmt::format(
          "{}\nt = 1 | TMAX = -1 | NN = 3 | x = exp(sin(1)) | fired = 0.25*{}\ndrun | drun\nDYNAMIC\n"
          "d/dt x = cos(t)*x\n{}dispt x",
          rule, *event == 0 ? 1 : 0, event);
      SCOPED_TRACE(program);
      const WarnedRun run(program);
      EXPECT_EQ(run["t"], -1);
      EXPECT_NEAR(run["fired"], 0.25, 1e-12);
      ASSERT_THAT(run.samples("t"), ElementsAre(1, 0.5, 0, -0.5, -1));
      for (int i = 0; i < 5; ++i) EXPECT_NEAR(run.samples("x")[i], std::exp(std::sin(1 - 0.5 * i)), 2e-5);
    }
  }
}

TEST(BackwardRuns, UndoAForwardOne) {
  for (const std::string start : {"k = 2", "REPLICATE 70\nk = replica/30\nend"}) {
    const WarnedRun run(start +
                        "\nx = 1 | TMAX = 3 | drun | TMAX = -3 | drun\nDYNAMIC\n"
                        "d/dt x = v | d/dt v = sgn(t - 1) - k*sin(x)\ndispt x");
    EXPECT_EQ(run["t"], 0);
    EXPECT_THAT(run.values("x"), Each(DoubleNear(1, 1e-4)));
  }
}

TEST(BackwardRuns, EndAndResetAtTheirOwnTimes) {
  const WarnedRun run("t = 2 | TMAX = -9 | drun | ended = t | reset\nDYNAMIC\nd/dt x = -1\nterm x - 3");
  EXPECT_NEAR(run["ended"], -1, 1e-9);
  EXPECT_EQ(run["t"], 2);
  EXPECT_THAT([] { WarnedRun("TMAX = -2 | x = -1 | drun\nDYNAMIC\nd/dt x = x^2"); },
              ThrowsMessage<Error>(HasSubstr("at t = -1")));
}

TEST(BackwardRuns, RefuseWhatRemembers) {
  for (const char* rest :
       {"white()", "delayed(x, 1)", "u\nevery 1\nu = 1\nend", "1\ndelay u = ring(x, 0.1"}) {
    EXPECT_THAT(
        [&] { WarnedRun(std::string("ARRAY ring[99] | TMAX = -2 | drun\nDYNAMIC\nd/dt x = ") + rest); },
        ThrowsMessage<Error>(HasSubstr("cannot run backwards")));
  }
}

}  // namespace
}  // namespace orrery::testing
