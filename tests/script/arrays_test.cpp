#include <complex>
#include <numbers>

#include "fixture.hpp"

namespace orrery::script {
namespace {

TEST_F(Script, TransformsAtAnyLength) {
  for (const int n : {1, 12, 64, 67, 202}) {
    run("n = " + std::to_string(n) +
        " | ARRAY x[n], y[n] | for i = 1 to n | x[i] = i | y[i] = 1/i | next | FFT F, n, x, y");
    std::vector<double> real;
    std::vector<double> imaginary;
    for (int k = 0; k < n; ++k) {
      std::complex<double> sum;
      for (int i = 0; i < n; ++i)
        sum +=
            std::complex(i + 1.0, 1.0 / (i + 1)) * std::polar(1.0, -2 * std::numbers::pi * (i * k % n) / n);
      real.push_back(sum.real());
      imaginary.push_back(sum.imag());
    }
    EXPECT_THAT(array("x"), Near(real));
    EXPECT_THAT(array("y"), Near(imaginary));
    interpreter->execute("FFT I, n, x, y");
    EXPECT_NEAR(array("x").back(), n, 1e-10);
  }
  expect_error("ARRAY x[4], y[3] | FFT F, 4, x, y", "y[3] is too short");
}

TEST_F(Script, TransformsAndConvolvesRealArrays) {
  const std::string arrays = "ARRAY x[4], y[4], u[4], v[4] | data 1, 2, 3, 4; 0, 1, 0, 0 | read x, y\n";
  run(arrays + "FFT R, 4, x, y, u, v");
  EXPECT_THAT(array("x"), Near({10, -2, -2, -2}));
  EXPECT_THAT(array("u"), Near({0, 2, 0, -2}));
  EXPECT_THAT(array("y"), Near({1, 0, -1, 0}));
  EXPECT_THAT(array("v"), Near({0, -1, 0, 1}));
  run(arrays + "FFT C, 4, x, y");
  EXPECT_THAT(array("x"), Near({4, 1, 2, 3}));
}

TEST_F(Script, MultipliesAndInvertsMatrices) {
  const std::string arrays = "ARRAY A[2,2], B[2,2], C[2,3], u[2] | data 1, 2, 3, 4; 1, 2 | read A, u\n";
  const auto result = [&](const std::string& statement) {
    run(arrays + statement);
    return array("B");
  };
  EXPECT_THAT(result("MATRIX B = 2*A*A%"), Near({10, 22, 22, 50}));
  EXPECT_THAT(result("MATRIX B = $In(A)"), Near({-2, 1, 1.5, -0.5}));
  EXPECT_THAT(result("MATRIX B = 1"), Near({1, 0, 0, 1}));
  EXPECT_THAT(result("MATRIX B = abs(u*u - A) + 1"), Near({1, 1, 2, 1}));
  EXPECT_THAT(result("B[1,1] = 1e20 | B[2,2] = 1 | MATRIX B = $In(B)"), Near({0, 0, 0, 1}));
  expect_error(arrays + "MATRIX B = u*u | MATRIX B = $In(B)", "singular");
  expect_error(arrays + "MATRIX B = C*A", "one is 2 by 3, the other 2 by 2");
}

TEST_F(Script, LooksUpTables) {
  EXPECT_EQ(output("ARRAY X[2] + Y[2] = F, G[2,2] | data 0, 2, 10, 20; 0, 1, 2, 3 | read F, G\n"
                   "write func1(0.5; F), interp(9, X, Y), func2(1, 15; G, X, Y)"),
            "12.5\t20\t1.5\n");
}

TEST_F(Script, TakesStatisticsOfArrays) {
  run("ARRAY x[4] | data 4, 1, 3, 8 | read x");
  interpreter->execute("write mean(x), variance(x), sum(x), min(x), max(x), quantile(x, 0.5), size(x), x[1]");
  interpreter->execute("write mean(x^2), covariance(x, 3*x), sd(0*x)");
  EXPECT_EQ(printed, "4\t8.66667\t16\t1\t8\t3.5\t4\t4\n22.5\t26\t0\n");
  expect_error("ARRAY x[2] | q = quantile(x, 2)", "between 0 and 1");
}

TEST_F(Script, PassesDummyArgumentsToArrayStatements) {
  run("ARRAY a[2], b[3] | FUNCTION rms(v) = sqrt(mean(v^2))\n"
      "PROCEDURE add(k; v, total)\nVector v = v + k | DOT total = v*1\nend\n"
      "for i = 1 to 2 | call add(i; a, p) | next | call add(5; b, q) | r = rms(b)");
  EXPECT_THAT((std::vector{number("p"), number("q"), number("r")}), Near({6, 15, 5}));
}

TEST_F(Script, ReadsAMatrixWholeBeforeItIsStored) {
  const auto result = [&](const std::string& statement) {
    run("ARRAY A[2, 2], B[2, 2] | data 1, 2, 3, 4 | read A | MATRIX B = 1\n" + statement);
    return array("A");
  };
  EXPECT_THAT(result("MATRIX A = A%"), Near({1, 3, 2, 4}));
  EXPECT_THAT(result("MATRIX A = A*A"), Near({7, 10, 15, 22}));
  EXPECT_THAT(result("MATRIX A = A - A%"), Near({0, -1, 1, 0}));
  EXPECT_THAT(result("MATRIX A = A/A[1, 2] - (B + B)*(-A)"), Near({2.5, 5, 7.5, 10}));
  EXPECT_THAT(result("for k = 1 to 3 | MATRIX A = k*A | MATRIX B = B + B | MATRIX A = A + B | next"),
              Near({38, 12, 18, 56}));
  run("ARRAY u[2] + v[1] = w, M[3, 3] | data 1, 2, 3 | read w\n"
      "MATRIX M = 2 | M[1, 3] = 1 | MATRIX w = M*w | MATRIX w = w*v");
  EXPECT_THAT(array("w"), Near({30, 24, 36}));
  expect_error("ARRAY A[2, 2] | data 4, 9, -1, 1 | read A | MATRIX A = sqrt(A)", "no real value");
  EXPECT_THAT(array("A"), Near({4, 9, -1, 1}));
}

TEST_F(Script, FindsQuantilesOfLargeSamples) {
  for (const std::string element :
       {"gauss()", "i", "-i", "mod(i, 43)", "swtch(ran() - 0.9)", "mod(i, 2)*ran()"}) {
    run("ARRAY x[10001], q[41] | for i = 1 to 10001 | x[i] = " + element +
        " | next\nfor k = 0 to 40 | q[k + 1] = quantile(x, min(k/40 + 0.00005*sgn(k), 1)) | next");
    std::vector<double> sorted = array("x");
    std::ranges::sort(sorted);
    std::vector<double> expected = {sorted.front()};
    for (std::size_t i = 250; i < 10000; i += 250) expected.push_back((sorted[i] + sorted[i + 1]) / 2);
    expected.push_back(sorted.back());
    EXPECT_THAT(array("q"), Near(expected)) << element;
  }
  EXPECT_EQ(output("ARRAY x[5000] | MATRIX x = ran() | x[778] = 0*exp(1000) | write quantile(x, 0.1)"),
            "nan\n");
}

}  // namespace
}  // namespace orrery::script
