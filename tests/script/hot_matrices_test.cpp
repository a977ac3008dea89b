// MATRIX statements, runs and resets within compiled loops.

#include <random>

#include "hot_loops.hpp"

namespace orrery::script {
namespace {

using engines::Engine;
using testing::HasSubstr;

TEST_F(HotLoops, ConvergeToTheRiccatiSolution) {
  // With A = 1 each diagonal element settles where p^2 + q*p = q*r, here at 1.
  for (int n = 1; n <= 9; ++n) {
    compare_native(fmt::format(R"(ARRAY A[{0}, {0}], P[{0}, {0}], Q[{0}, {0}], R[{0}, {0}], K[{0}, {0}]
      MATRIX A = 1 | MATRIX P = 5 | MATRIX Q = 1 | MATRIX R = 2
      for i = 1 to 100
        MATRIX P = A*P*A% + Q | MATRIX K = P*$In(P + R) | MATRIX P = P - K*P
        next
      total = sum(P))",
                               n));
    EXPECT_NEAR(number("total"), n, 1e-13);
  }
}

TEST_F(HotLoops, RaiseTheSameErrorsInMatrices) {
  for (const int n : {2, 4, 6}) {
    const auto fails = [&](const std::string& statement) {
      return compare_native(fmt::format(
          "ARRAY A[{0}, {0}], B[{0}, {0}]\nfor i = 1 to 60 | MATRIX A = 50 - i\n{1}\nnext", n, statement));
    };
    EXPECT_THAT(fails("MATRIX B = $In(A) + ran()"), HasSubstr("A is singular"));
    EXPECT_THAT(fails("MATRIX B = (B + ran())/(A + 1)"), HasSubstr("division by zero"));
    EXPECT_THAT(fails("MATRIX A = sqrt(A)"), HasSubstr("sqrt(-1) has no real value"));
  }
}

TEST_F(HotLoops, KeepTheSignOfZeroInMatrices) {
  compare_native(R"(ARRAY A[2, 2], B[2, 2], C[2, 2], D[2, 2], Z[2, 2] | MATRIX Z = -Z
    for i = 1 to 50
      MATRIX A = 1 | MATRIX B = (A - A) + Z | MATRIX C = A*Z | MATRIX D = $In(-A)
      next)");
  for (const char* name : {"B", "C", "D"}) EXPECT_FALSE(std::signbit(array(name)[1])) << name;
}

TEST_F(HotLoops, ReadByRowsWhatIsAssignedByElements) {
  compare_native(R"(ARRAY u[4], v[3], M[3, 4], B[2, 4] = b, C[2, 4] | MATRIX v = v + 2
    for i = 1 to 50
      MATRIX u = u + 1 | MATRIX M = v*u% | MATRIX b = b + 3 | MATRIX C = B - 1
      next)");
  EXPECT_THAT(array("M"), testing::Each(100));
  EXPECT_THAT(array("C"), testing::Each(149));
}

/// Loops of MATRIX statements on all pairs of three sizes. Every result is bounded.
class MatrixWriter {
 public:
  explicit MatrixWriter(unsigned seed) : random_(seed) {
    for (int& size : sizes_) size = std::array{2, 3, 4, 4, 5, 7, 8, 9}[random_() % 8];
    if (seed % 3 == 0) sizes_[2] = 1;
  }

  std::string program() {
    std::string text = "s = 0.5\n";
    for (int k = 0; k < 9; ++k) {
      text += fmt::format("ARRAY {0}[{1}, {2}] | MATRIX {0} = ran()\n", name(k / 3, k % 3), sizes_[k / 3],
                          sizes_[k % 3]);
    }
    text += "for i = 1 to 40\n";
    for (int count = 0; count < 3; ++count) text += statement() + '\n';
    return text + "next";
  }

 private:
  static std::string name(int row, int column) { return fmt::format("M{}{}", row, column); }
  int axis() { return static_cast<int>(random_() % 3); }

  std::string statement() {
    const int row = axis();
    const int column = axis();
    const std::string target = name(row, column);
    const std::string assignment = fmt::format("MATRIX {} = {}", target, expression(row, column, 3));
    std::string bounded = fmt::format("{0} | MATRIX {1} = sat({1}) + 0.1*ran()", assignment, target);
    switch (random_() % 6) {
      case 0: return fmt::format("if ran() > 0 then MATRIX {} = s | proceed", target);
      case 1: return fmt::format("{0} | s = {1}[1, 1] | {1}[1, 1] = 0.3", bounded, target);
      case 2: return "for k = 1 to 2 | " + bounded + " | next";
      default: return bounded;
    }
  }

  std::string expression(int row, int column, int depth) {
    if (depth == 0) return random_() % 2 == 0 ? name(row, column) : name(column, row) + '%';
    const int inner = axis();
    const std::string alike = expression(row, column, static_cast<int>(random_() % depth));
    switch (random_() % 9) {
      case 0: return fmt::format("({} + {})", alike, expression(row, column, depth - 1));
      case 1: return fmt::format("(s - {})", alike);
      case 2: return fmt::format("(-{})*s", alike);
      case 3: return fmt::format("({}/(2 + abs({})))", alike, expression(row, column, 0));
      case 4: return fmt::format("max({}, s)", alike);
      case 5: return fmt::format("($In({0}*{0}% + {0}%*{0})*{1})", name(row, row), alike);
      default:
        const std::string left = expression(row, inner, depth - 1);
        return fmt::format("({}*{})", left, expression(inner, column, depth - 1));
    }
  }

  std::mt19937 random_;
  std::array<int, 3> sizes_{};
};

TEST_F(HotLoops, AgreeOnRandomMatrixPrograms) {
  const int count = wanted_programs(25);
  int native = 0;
  for (int seed = 0; seed < count && !HasFailure(); ++seed) {
    compare(MatrixWriter(seed).program());
    native += interpreter->totals().native ? 1 : 0;
  }
  EXPECT_GT(native, count * 3 / 4);
}

// Euler's rule gives x = k t exactly.
constexpr std::string_view kRamp = "\nDYNAMIC\nd/dt x = k\nOUT\nnoise = ran()\n";
constexpr std::string_view kSettings = "TMAX = 1 | NN = 2 | DT = 0.5 | irule 2 | x = 0 | total = 0\n";

std::string with_ramp(std::string_view script) { return fmt::format("{}{}{}", kSettings, script, kRamp); }

TEST_F(HotLoops, HoldRunsAndResets) {
  compare(with_ramp(R"(for k = 1 to 100
      drun | total = total + x | last = noise + ran() | reset
      for i = 1 to 3 | total = total + x + i | next
      if k > 50 then drunr | proceed
      next)"));
  EXPECT_EQ(number("total"), 5050 + 600);
  EXPECT_EQ(interpreter->totals().runs, 150);
  EXPECT_EQ(interpreter->session().loops.size(), 2);
}

TEST_F(HotLoops, SeeARunChangeTheirCounter) {
  compare(with_ramp("k = 3 | for x = 0 to 100 | drun | total = total + 1 | next"));
  EXPECT_EQ(number("total"), 26);
}

TEST_F(HotLoops, PassOnTheErrorOfARun) {
  const std::string result =
      compare(with_ramp("for i = 1 to 100 | k = 1 + ran() | TMAX = 50 - i\ndrun\nreset | next"));
  EXPECT_THAT(result, HasSubstr("(statement in line 3)"));
  EXPECT_EQ(compiled_loops(), 1);
}

TEST_F(HotLoops, PauseBetweenRunsAndGoOn) {
  options.settings.engine = Engine::Compile;
  beats_to_pause = 40;
  ASSERT_EQ(run(with_ramp("for k = 1 to 100 | drun | total = total + x | reset | next")), Status::Paused);
  EXPECT_EQ(number("k"), 40);
  EXPECT_EQ(number("total"), 39 * 40 / 2);
  EXPECT_EQ(interpreter->run(), Status::Finished);
  EXPECT_EQ(number("total"), 5050);
}

}  // namespace
}  // namespace orrery::script
