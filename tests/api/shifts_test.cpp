// Shifts with each kind of edge, against their definition.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>
#include <valarray>

#include "warned_run.hpp"

namespace orrery::testing {
namespace {

/// The place that stands for `i`, counting from 0, or -1 for none.
int place_of(int i, int size, std::string_view edge) {
  if (edge.empty()) return i >= 0 && i < size ? i : -1;
  while (i < 0 || i >= size) {
    if (edge == "; periodic") {
      i += i < 0 ? size : -size;
    } else {
      i = i < 0 ? -1 - i : 2 * size - 1 - i;
    }
  }
  return i;
}

TEST(Shifts, ReadTheElementsThatTheirEdgesSay) {
  std::mt19937 random(1);
  const auto pick = [&](std::initializer_list<int> list) { return list.begin()[random() % list.size()]; };
  for (int trial = 0; trial < 60; ++trial) {
    const int rows = pick({1, 2, 5, 40, 131});
    const int columns = pick({1, 3, 8, 21, 150});
    const int down = pick({-6, -1, 0, 0, 1, 2});
    const int right = pick({-2, -1, 0, 0, 1, 9});
    const std::string_view edge = std::array{"", "; periodic", "; noflux"}[trial % 3];
    const bool is_replicated = trial % 5 == 0;
    const std::string text = fmt::format(
        "ARRAY T[{0}, {1}], U[{0}, {1}], x[{1}], y[{1}], sums[{0}]\n"
        "for i = 1 to {0} | for k = 1 to {1} | T[i, k] = 1000*i + k | x[k] = k | next | next\n"
        "{5}NN = 2 | drun\nDYNAMIC\nMATRIX U = T{{{2}, {3}{4}}}{6} | Vector y = x{{{3}{4}}}{6}\n"
        "Vector sums = T{{{2}, {3}{4}}}*x\n",
        rows, columns, down, right, edge, is_replicated ? "REPLICATE 9 | one = 1 | end\n" : "",
        is_replicated ? "*one" : "");
    for (const Engine engine : {Engine::Interpret, Engine::Compile}) {
      const WarnedRun run(text, engine);
      std::vector<double> matrix;
      std::vector<double> vector;
      std::vector<double> sums(rows);
      for (int i = 0; i < rows; ++i) {
        for (int k = 0; k < columns; ++k) {
          const int row = place_of(i + down, rows, edge);
          const int column = place_of(k + right, columns, edge);
          matrix.push_back(row < 0 || column < 0 ? 0 : 1000 * (row + 1) + column + 1);
          sums[i] += matrix.back() * (k + 1);
          if (i == 0) vector.push_back(column + 1);
        }
      }
      for (const auto& [name, expected] : {std::pair{"U", matrix}, {"y", vector}, {"sums", sums}}) {
        std::vector<double> found = run.values(name);
        found.resize(expected.size());
        ASSERT_EQ(found, expected) << name << " of\n" << text;
      }
    }
  }
}

TEST(Shifts, GiveTheModesOfAnInsulatedCylinderUnderEachRule) {
  using std::numbers::pi;
  const double rate = 4 * (std::pow(std::sin(pi / 24), 2) + std::pow(std::sin(pi / 20), 2));
  for (const char* rule : {"rk5", "stiff", "14"}) {
    const WarnedRun run(fmt::format(R"(STATE T[12, 20]
for i = 1 to 12 | for k = 1 to 20 | T[i, k] = 1 + cos(PI*(i - 0.5)/12)*cos(2*PI*k/20) | next | next
irule {} | ERMAX = 1e-8 | TMAX = 5 | drun
DYNAMIC
MAT d/dt T = T{{1, 0; noflux}} + T{{-1, 0; noflux}} + T{{0, 1; periodic}} + T{{0, -1; periodic}} - 4*T)",
                                    rule));
    EXPECT_NEAR(run.values("T")[19], 1 + std::cos(pi / 24) * std::exp(-5 * rate), 1e-6) << rule;
  }
}

/// Large grids go through the cache several steps at a time.
TEST(Shifts, StepALargeGridAsAPlainLoopWould) {
  std::mt19937 random(2);
  const auto pick = [&](std::initializer_list<int> list) { return list.begin()[random() % list.size()]; };
  for (int trial = 0; trial < 18; ++trial) {
    const int rows = pick({70, 131});
    const int columns = pick({31, 64, 77});
    const int down = pick({-2, -1, 1, 3});
    const int right = pick({-9, -1, 1, 2});
    const int steps = pick({3, 8, 21});
    const std::string_view edge = std::array{"", "; noflux", "; periodic"}[trial % 3];
    const bool is_euler = trial % 2 == 0;
    const std::string text = fmt::format(
        "STATE u[{0}, {1}], v[{0}, {1}]\n"
        "for i = 1 to {0} | for k = 1 to {1} | u[i, k] = sin(i + k*k) | v[i, k] = cos(i*k) | next | next\n"
        "irule {5} | DT = 1/32 | TMAX = {6}/32 | NN = 2 | drun\nDYNAMIC\nforce = t*t\n"
        "MAT d/dt u = v{{{2}, {3}{4}}} - u + force\nMAT d/dt v = u{{0, {3}{4}}} - v{{{2}, 0{4}}}*u\n",
        rows, columns, down, right, edge, is_euler ? 2 : 3, steps);

    using Grids = std::valarray<double>;
    const int cells = rows * columns;
    const auto rates = [&](double t, const Grids& x) {
      Grids rate(x.size());
      for (int cell = 0; cell < cells; ++cell) {
        const auto at = [&](int first, int i, int k) {
          const int row = place_of(cell / columns + i, rows, edge);
          const int column = place_of(cell % columns + k, columns, edge);
          return row < 0 || column < 0 ? 0 : x[first + row * columns + column];
        };
        rate[cell] = at(cells, down, right) - x[cell] + t * t;
        rate[cells + cell] = at(0, 0, right) - at(cells, down, 0) * x[cell];
      }
      return rate;
    };
    Grids x(2 * static_cast<std::size_t>(cells));
    for (int cell = 0; cell < cells; ++cell) {
      const int i = cell / columns + 1;
      const int k = cell % columns + 1;
      x[cell] = std::sin(i + k * k);
      x[cells + cell] = std::cos(i * k);
    }
    constexpr double kStep = 1.0 / 32;
    for (int step = 0; step < steps; ++step) {
      const double t = step * kStep;
      const Grids a = rates(t, x);
      const Grids b = rates(t + kStep / 2, x + kStep / 2 * a);
      const Grids c = rates(t + kStep / 2, x + kStep / 2 * b);
      x += kStep * (is_euler ? a : Grids((a + 2.0 * (b + c) + rates(t + kStep, x + kStep * c)) / 6.0));
    }

    const std::vector<double> found = WarnedRun(text, Engine::Interpret).values("v");
    for (int cell = 0; cell < cells; ++cell)
      ASSERT_NEAR(found[cell], x[cells + cell], 1e-9 * (1 + std::abs(found[cell]))) << text;
    for (const Engine engine : {Engine::Auto, Engine::Compile})
      ASSERT_EQ(WarnedRun(text, engine).values("v"), found) << text;
  }
}

TEST(Shifts, ActOnTheArgumentsOfFunctions) {
  const WarnedRun run(R"(ARRAY x[3], y[3], z[3] | data 1, 2, 3 | read y
FUNCTION ahead(x) = x{1; periodic} | Vector z = ahead(y) + 10*ahead(ahead(y)))");
  EXPECT_EQ(run.values("z"), (std::vector<double>{32, 13, 21}));
}

TEST(Shifts, LeaveTheWordsForEdgesFreeAsNames) {
  const WarnedRun run(R"(ARRAY T[2, 2], U[2, 2] | data 1, 2, 3, 4 | read T | periodic = 1
Vector U = T{0, periodic} + 10*T{0, periodic; periodic})");
  EXPECT_EQ(run.values("U"), (std::vector<double>{22, 10, 44, 30}));
}

}  // namespace
}  // namespace orrery::testing
