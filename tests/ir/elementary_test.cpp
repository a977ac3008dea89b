#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "ir/word.hpp"

namespace orrery::ir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kPi = std::numbers::pi;

template <Op op>
double ours(double x) {
  return Word::apply<op>(Word(x)).real();
}

/// The largest difference from SLEEF, in units of the last place, over magnitudes spread between two powers
/// of ten.
template <Op op>
double worst_error(double lowest, double highest, bool both_signs = true) {
  std::mt19937_64 random;
  std::uniform_real_distribution<double> power(lowest, highest);
  double worst = 0;
  for (int i = 0; i < 20000; ++i) {
    const double x = std::pow(10, power(random)) * (both_signs && i % 2 == 0 ? -1 : 1);
    const double expected = std::abs(call_library<op>(x));
    worst = std::max(worst, std::abs(ours<op>(x) - call_library<op>(x)) /
                                (std::nextafter(expected, kInfinity) - expected));
  }
  return worst;
}

TEST(Elementary, AgreesWithSleefToAFewUnitsInTheLastPlace) {
  EXPECT_LE(worst_error<Op::Exp>(-20, 2.85), 2);
  EXPECT_LE(worst_error<Op::Tanh>(-20, 2), 4);
  EXPECT_LE(worst_error<Op::Sin>(-20, 30), 4);
  EXPECT_LE(worst_error<Op::Cos>(-20, 30), 4);
  EXPECT_LE(worst_error<Op::Log>(-320, 308, false), 3);
  EXPECT_LE(worst_error<Op::Log>(-0.2, 0.2, false), 3);
}

TEST(Elementary, IsExactWhereUsersExpectIt) {
  EXPECT_EQ(ours<Op::Exp>(0), 1);
  EXPECT_EQ(ours<Op::Log>(1), 0);
  EXPECT_EQ(ours<Op::Sin>(0), 0);
  EXPECT_EQ(ours<Op::Sin>(kPi / 2), 1);
  EXPECT_EQ(ours<Op::Cos>(0), 1);
  EXPECT_EQ(ours<Op::Cos>(kPi), -1);
  EXPECT_EQ(ours<Op::Tanh>(0), 0);
  EXPECT_EQ(ours<Op::Tanh>(-50), -1);
}

double power(double x, double y) { return pow(Word(x), Word(y)).real(); }

TEST(Elementary, PowersAreRightToTheLastPlace) {
  std::mt19937_64 random;
  std::uniform_real_distribution<double> spread(-1, 1);
  for (int i = 0; i < 50000; ++i) {
    const double x = std::exp(spread(random) * (i % 2 == 0 ? 50 : 1));
    const double y = spread(random) * (i % 3 == 0 ? 17 : 2);
    const long double exact = std::pow(static_cast<long double>(x), static_cast<long double>(y));
    if (!std::isnormal(static_cast<double>(exact))) continue;
    ASSERT_LT(std::abs(power(x, y) / exact - 1), std::numeric_limits<double>::epsilon()) << x << '^' << y;
  }
}

TEST(Elementary, WholePowersAndRootsAreExact) {
  for (int base = 1; base <= 3000; ++base) {
    double product = 1;
    for (int exponent = 0; exponent < 60 && product < 0x1p53; ++exponent, product *= base)
      ASSERT_EQ(power(base, exponent), product) << base << '^' << exponent;
    ASSERT_EQ(power(base * base, 0.5), base);
  }
  EXPECT_EQ(power(2, -3), 0.125);
  EXPECT_EQ(power(-2, 3), -8);
  EXPECT_EQ(power(0, 0), 1);
}

TEST(Elementary, HandlesTheEndsOfTheRange) {
  EXPECT_EQ(ours<Op::Exp>(710), kInfinity);
  EXPECT_EQ(ours<Op::Exp>(-kInfinity), 0);
  EXPECT_EQ(ours<Op::Exp>(-745), std::numeric_limits<double>::denorm_min());
  EXPECT_EQ(ours<Op::Log>(0), -kInfinity);
  EXPECT_EQ(ours<Op::Tanh>(kInfinity), 1);
  for (const double result : {ours<Op::Log>(-1), ours<Op::Sin>(kInfinity), ours<Op::Exp>(NAN),
                              ours<Op::Tanh>(NAN), ours<Op::Cos>(NAN), ours<Op::Log>(NAN)}) {
    EXPECT_TRUE(std::isnan(result));
  }
}

}  // namespace
}  // namespace orrery::ir
