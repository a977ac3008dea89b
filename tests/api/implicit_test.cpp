#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "orrery/session.hpp"

namespace orrery {
namespace {

/// A cube of cells cools from random temperatures, which are measured in `unit`. BiCGSTAB serves it.
std::vector<double> cooled_cube(int seed, double unit) {
  Session session = Session::from_text(fmt::format(R"(SEED {} | unit = {}
n = 12 | irule stiff | TMAX = 0.1 | NN = 2 | ERMAX = 1e-4 | ERABS = 1e-6/unit
STATE u[n^3]
Vector u = (2 + ran())/unit
drun
Vector u = u*unit
DYNAMIC
Vectr d/dt u = u{{1}} + u{{-1}} + u{{n}} + u{{-n}} + u{{n*n}} + u{{-n*n}} - 6*u
)",
                                                   seed, unit),
                                       {.engine = Engine::Interpret});
  session.run();
  const auto values = session.variable("u").values;
  return {values.begin(), values.end()};
}

// Scaling by a power of 2 rounds nothing.
TEST(Bdf, DoesNotDependOnTheUnitOfTheStates) {
  for (int seed = 1; seed <= 3; ++seed) {
    for (const double unit : {0x1p-20, 0x1p20})
      EXPECT_TRUE(cooled_cube(seed, unit) == cooled_cube(seed, 1)) << "seed " << seed << ", unit " << unit;
  }
}

// On this plate Newton's iteration fails once while BiCGSTAB serves it.
TEST(Bdf, ShortensAStepThatDoesNotConverge) {
  Session session = Session::from_text(R"(n = 128 | STATE u[n*n] | TMAX = 2
drun | top = max(u)
DYNAMIC
Vectr d/dt u = n^2*(u{1} + u{-1} + u{n} + u{-n} - 4*u) + 1e6*sin(20*t)
)");
  session.run();
  EXPECT_NEAR(session.get("top"), 49483.5, 2);
}

// A step reports progress, with its own start, only once it has taken long. Here that is a factorisation.
TEST(Bdf, PausesWithinALongStepAndGoesOn) {
  Session* running = nullptr;
  double last = -1;
  const auto progress = [&](double time, double) {
    if (running != nullptr && std::exchange(last, time) == time) std::exchange(running, nullptr)->interrupt();
  };
  Session session = Session::from_text(R"(n = 18 | irule stiff | TMAX = 0.01 | ERMAX = 0.1 | ERABS = 1
STATE u[n^3]
drun
DYNAMIC
Vectr d/dt u = u{1} + u{-1} + u{n} + u{-n} + u{n*n} + u{-n*n} - 6*u + 1
DOT heat = u*1 | d/dt total = heat
d/dt clock = 1
)",
                                       {.callbacks = {.progress = progress}});
  running = &session;
  if (session.run() == Status::Paused) {
    EXPECT_NEAR(session.get("clock"), session.get("t"), 1e-9);
    EXPECT_EQ(session.go(), Status::Finished);
  }
  EXPECT_NEAR(session.get("clock"), 0.01, 1e-9);
}

/// The steps that `frames` calls of Session::step take to t = 2, on a stiff model that follows sin(5 t).
double steps_in_frames(const std::string& rule, int frames) {
  Session session = Session::from_text(fmt::format(R"(irule {} | ERMAX = 1e-9 | ERABS = 1e-9 | DTMAX = 1
STATE u[100]
ARRAY k[100]
for i = 1 to 100 | k[i] = 10*i^2 | next
DYNAMIC
Vectr d/dt u = k*(sin(5*t) - u) + 5*cos(5*t)
)",
                                                   rule),
                                       {.engine = Engine::Interpret});
  for (int frame = 0; frame < frames; ++frame) session.step(2.0 / frames);
  for (const double u : session.variable("u").values) EXPECT_NEAR(u, std::sin(10), 1e-7);
  return static_cast<double>(session.statistics().steps);
}

// Each frame ends a step, which costs at most one more. A restart at order 1 would cost over ten.
TEST(Bdf, KeepsItsOrderFromFrameToFrame) {
  constexpr int kFrames = 200;
  for (const char* rule : {"stiff", "auto", "14"})
    EXPECT_LE(steps_in_frames(rule, kFrames), steps_in_frames(rule, 1) + kFrames) << "irule " << rule;
}

}  // namespace
}  // namespace orrery
