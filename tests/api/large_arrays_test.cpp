// Large array models take other paths than small ones, and must come to the same results.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "orrery/session.hpp"

namespace orrery {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

Session run(const std::string& text, Options options = {}) {
  Session session = Session::from_text(text, std::move(options));
  EXPECT_EQ(session.run(), Status::Finished);
  return session;
}

std::vector<double> values(const Session& session, const std::string& name) {
  const std::span<const double> all = session.variable(name).values;
  return {all.begin(), all.end()};
}

/// Two fields of about 150,000 cells, on a line or a sheet, with edges of any kind.
std::string random_stencil(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned count) { return static_cast<int>(random() % count); };
  const bool is_sheet = seed % 2 == 0;
  const auto shift = [&](const char* name) {
    const char* edge = std::array{"", "; periodic", "; periodic", "; noflux"}[below(4)];
    const int distance = (1 + below(2)) * (below(2) == 0 ? 1 : -1);
    if (!is_sheet) return fmt::format("{}{{{}{}}}", name, 7 * distance, edge);
    return fmt::format(fmt::runtime(below(2) == 0 ? "{}{{{}, 0{}}}" : "{}{{0, {}{}}}"), name, distance, edge);
  };
  const std::string shape = is_sheet ? fmt::format("{}, {}", 900 + below(200), 140 + below(20))
                                     : std::to_string(150'000 + below(999));
  std::string text = fmt::format("STATE u[{0}], v[{0}]\nARRAY w[{0}]\n", shape);
  text += fmt::format("irule {} | DT = 0.1 | TMAX = {}*DT | NN = 2\n", 1 + below(3), 9 + below(12));
  text += "Vector u = ran() | Vector v = ran()\ndrun\nDYNAMIC\n";
  const char* rate = is_sheet ? "MAT d/dt" : "Vectr d/dt";
  text += fmt::format("{} w = u/(1 + v*v) - {}\n", is_sheet ? "MATRIX" : "Vector", shift("u"));
  text += fmt::format("{} u = {} - u + 0.1*t\n", rate, shift("w"));
  return text + fmt::format("{} v = {} - v*w*w/9\n", rate, shift("v"));
}

// The interpreter takes each loop whole, and in order.
TEST(LargeArrays, StencilsHaveTheSameBitsInWavesAndOnThreads) {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    const std::string text = random_stencil(seed);
    const Session plain = run(text, {.engine = Engine::Interpret});
    for (const int threads : {1, 2, 5}) {
      const Session fast = run(text, {.engine = seed % 3 == 0 ? Engine::Compile : Engine::Auto,
                                      .threads = threads,
                                      .cpu = seed % 4 == 1 ? "x86-64-v3" : ""});
      for (const char* name : {"u", "v", "w"})
        EXPECT_TRUE(values(fast, name) == values(plain, name)) << text << threads;
      EXPECT_EQ(fast.statistics().threads > 1, threads > 1) << text;
    }
  }
}

TEST(LargeArrays, AWaveOnARingDecaysOnThreads) {
  const Session session = run(R"(n = 100003 | STATE u[n]
for i = 1 to n | u[i] = cos(2*PI*5000*i/n) | next
irule 3 | DT = 0.05 | TMAX = 5 | NN = 4 | drun
DYNAMIC
Vectr d/dt u = u{1; periodic} + u{-1; periodic} - 2*u
)",
                              {.threads = 3});
  EXPECT_EQ(session.statistics().threads, 3);
  const double angle = 2 * std::numbers::pi * 5000 / 100003;
  for (double i = 1; const double u : values(session, "u"))
    ASSERT_NEAR(u, std::cos(angle * i++) * std::exp(10 * (std::cos(angle) - 1)), 1e-9) << i;
}

TEST(LargeArrays, AnyThreadReportsABlowUp) {
  for (const int cell : {1, 50'001, 100'000}) {
    const std::string text = fmt::format(
        "STATE u[100000]\nu[{}] = 9\nirule 3 | DT = 0.1 | TMAX = 90 | NN = 2 | drun\nDYNAMIC\nVectr d/dt u = "
        "u*u + u{{1}}",
        cell);
    EXPECT_THAT([&] { run(text, {.threads = 2}); }, ThrowsMessage<Error>(HasSubstr("at t = 0.8")));
  }
}

/// The forces on 40 bodies are sums over matrices. `sums` sets their velocities.
std::string bodies(const std::string& sums) {
  return R"(n = 40 | STATE x[n], y[n]
ARRAY one[n], a[n], b[n], dx[n, n], dy[n, n], pull[n, n], fx[n, n], fy[n, n], K[n, n]
for i = 1 to n | x[i] = sin(i) | y[i] = cos(3*i) | one[i] = 1 | for k = 1 to n | K[i, k] = 1 + i/n/k | next | next
irule 3 | DT = 0.01 | TMAX = 0.2 | NN = 2 | drun
DYNAMIC
MATRIX dx = one*x - x*one | MATRIX dy = one*y - y*one
MATRIX pull = K/(1 + dx*dx + dy*dy) | MATRIX fx = pull*dx | MATRIX fy = pull*dy
)" + sums +
         "\nVectr d/dt x = a | Vectr d/dt y = b\n";
}

// Under a guard, even one that always holds, each statement is a loop of its own.
TEST(LargeArrays, FusedMatricesGiveWhatStoredOnesDo) {
  for (const std::string sums : {
           "Vector a = fx*one | Vector b = fy*one",
           "Vector a = fx%*one | Vector b = fy%*y",
           "Vector a = fx*one | Vector b = fy%*one",
           "Vector a = fx*one | Vector b = fy*a",
           "Vector a = fx*one | MATRIX dy = 2*dy | MATRIX fy = fy + dy | Vector b = fy*one",
           "Vector a = fx*one | Vector b = x*x | Vector b = fy*b",
           "Vector b = x | MATRIX fx = fx + b*one | Vector b = y | Vector a = fx*one",
           "Vector a = fx*one + pull[2, 3] | Vector b = fy*one",
       }) {
    const std::string text = bodies(sums);
    std::string guarded = text;
    guarded.insert(guarded.find("MATRIX dx"), "if t + 1\n");
    const Session fused = run(text);
    const Session stored = run(guarded);
    for (const char* name : {"x", "y", "fx", "pull"})
      EXPECT_THAT(values(fused, name), Pointwise(DoubleNear(1e-11), values(stored, name))) << sums << name;
  }
}

// The modes of a square with cold edges are products of sines, and each follows its forcing on its own.
TEST(LargeArrays, AVeryStiffSquareFollowsItsModes) {
  constexpr int kSide = 150;
  const Session session = run(fmt::format(R"(n = {} | STATE u[n, n]
ARRAY slow[n, n], fast[n, n]
for i = 1 to n | for k = 1 to n
  slow[i, k] = sin(PI*i/(n + 1))*sin(PI*k/(n + 1)) | fast[i, k] = sin(7*PI*i/(n + 1))*sin(40*PI*k/(n + 1))
  next | next
Vector u = ran()
irule stiff | TMAX = 1 | NN = 2 | ERMAX = 1e-6 | ERABS = 1e-8 | drun
DYNAMIC
MAT d/dt u = 1e5*(u{{1, 0}} + u{{-1, 0}} + u{{0, 1}} + u{{0, -1}} - 4*u) + (100*slow + 1e4*fast)*sin(3*t)
)",
                                          kSide));
  const auto amplitude = [](int a, int b) {
    const double rate = 2e5 * (2 - std::cos(a * std::numbers::pi / (kSide + 1)) -
                               std::cos(b * std::numbers::pi / (kSide + 1)));
    return (rate * std::sin(3) - 3 * std::cos(3)) / (rate * rate + 9);
  };
  const std::vector<double> slow = values(session, "slow");
  std::vector<double> expected = values(session, "fast");
  for (std::size_t i = 0; i < slow.size(); ++i)
    expected[i] = 100 * amplitude(1, 1) * slow[i] + 1e4 * amplitude(7, 40) * expected[i];
  EXPECT_THAT(values(session, "u"), Pointwise(DoubleNear(2e-6), expected));
}

/// Each tank of a chain follows its own sine, however fast it exchanges with its neighbours.
std::string stiff_chain(int tanks, bool is_array) {
  std::string text = fmt::format(
      "irule stiff | TMAX = 2 | NN = 5 | ERMAX = 1e-7 | ERABS = 1e-9\nSTATE u[{0}]\nARRAY w[{0}], e[{0}]\n",
      tanks);
  text += fmt::format(
      "for i = 1 to {} | w[i] = 1 + i/50 | next\nREPLICATE 70\nk = 1e4*replica\nend\ndrun\nDYNAMIC\n", tanks);
  if (is_array)
    return text +
           "Vector e = u - sin(w*t)\nVectr d/dt u = k*(e{1; periodic} + e{-1} - 3*e - e^3) + w*cos(w*t)\n";
  for (int i = 1; i <= tanks; ++i) text += fmt::format("e{0} = u[{0}] - sin(w[{0}]*t)\n", i);
  for (int i = 1; i <= tanks; ++i) {
    text += fmt::format("d/dt u[{0}] = k*(e{1} + e{2} - 3*e{0} - e{0}^3) + w[{0}]*cos(w[{0}]*t)\n", i,
                        i % tanks + 1, 7 * i % tanks + 1);
  }
  return text;
}

TEST(LargeArrays, StiffReplicasOfManyStatesFollowTheirSolution) {
  for (const auto& [tanks, is_array] : {std::pair{20, true}, {90, true}, {45, false}}) {
    const std::string text = stiff_chain(tanks, is_array);
    const std::vector<double> u = values(run(text, {.threads = 1}), "u");
    for (std::size_t i = 0; i < u.size(); ++i)
      ASSERT_NEAR(u[i], std::sin(2 + 2 * static_cast<double>(i % tanks + 1) / 50), 1e-6) << tanks << ' ' << i;
    EXPECT_TRUE(values(run(text, {.threads = 3, .cpu = "x86-64-v3"}), "u") == u) << tanks;
    EXPECT_TRUE(values(run(text, {.engine = Engine::Interpret}), "u") == u) << tanks;
  }
}

}  // namespace
}  // namespace orrery
