// Hundreds of scalar equations of a few patterns are rolled into loops.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "orrery/session.hpp"

namespace orrery {
namespace {

constexpr int kCells = 400;

/// A line for each cell of a ring, in which {0} is its number, and {1} and {2} are those of its neighbours.
std::string for_each_cell(const std::string& pattern) {
  std::string text;
  for (int i = 0; i < kCells; ++i)
    text += fmt::format(fmt::runtime(pattern + '\n'), i, (i + kCells - 1) % kCells, (i + 1) % kCells);
  return text;
}

Session run(const std::string& text, Engine engine) {
  Session session = Session::from_text(text, {.engine = engine});
  EXPECT_EQ(session.run(), Status::Finished);
  return session;
}

class LongModel : public ::testing::TestWithParam<Engine> {};

TEST_P(LongModel, DampsAWaveOnARing) {
  constexpr double kWave = 2 * std::numbers::pi * 50 / kCells;
  const std::string model = fmt::format("TMAX = 1 | DT = 0.01 | NN = 2 | ERMAX = 1e-9 | k = {}\n", kWave) +
                            for_each_cell("x{0} = cos({0}*k)") + "drun\nDYNAMIC\n" +
                            for_each_cell("flow{0} = x{0} - x{2}") +
                            for_each_cell("d/dt x{0} = flow{1} - flow{0}");
  for (const std::string rule : {"irule 3\n", "irule rk5\n", "irule stiff\n"}) {
    const Session session = run(rule + model, GetParam());
    for (int i = 0; i < kCells; ++i) {
      ASSERT_NEAR(session.get(fmt::format("x{}", i)), std::cos(i * kWave) * std::exp(2 * std::cos(kWave) - 2),
                  1e-7)
          << rule << i;
    }
  }
}

TEST_P(LongModel, KeepsTheOrderOfAssignmentsAndTheirGuards) {
  // Each `b` is read before it is assigned again, except the last cell's neighbour. One temporary serves all.
  const Session session =
      run("NN = 3\n" + for_each_cell("b{0} = {0} | c{0} = 0") + "drun\nDYNAMIC\n" +
              for_each_cell("a{0} = b{2} | b{0} = a{0} + 1000") + "if 2.5 - t\n" +
              for_each_cell("twice = 2*a{0} | d{0} = twice") + for_each_cell("c{0} = c{0} + a{0}*{0}"),
          GetParam());
  std::vector<double> b(kCells);
  std::vector<double> c(kCells);
  std::vector<double> d(kCells);
  std::iota(b.begin(), b.end(), 0.0);
  for (const bool is_open : {true, true, false}) {
    for (int i = 0; i < kCells; ++i) {
      const double a = b[(i + 1) % kCells];
      b[i] = a + 1000;
      if (!is_open) continue;
      c[i] += a * i;
      d[i] = 2 * a;
    }
  }
  for (int i = 0; i < kCells; ++i) {
    ASSERT_EQ(session.get(fmt::format("b{}", i)), b[i]) << i;
    ASSERT_EQ(session.get(fmt::format("c{}", i)), c[i]) << i;
    ASSERT_EQ(session.get(fmt::format("d{}", i)), d[i]) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, LongModel, ::testing::Values(Engine::Interpret, Engine::Compile));

}  // namespace
}  // namespace orrery
