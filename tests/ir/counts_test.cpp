#include "ir/counts.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>

namespace orrery::ir {
namespace {

constexpr int kDraws = 200'000;

std::map<double, int> tally(const std::function<double(double)>& variate) {
  std::mt19937_64 generator(1);
  std::map<double, int> counts;
  for (int i = 0; i < kDraws; ++i) ++counts[variate(static_cast<double>(generator() >> 12) * 0x1p-52)];
  return counts;
}

/// Pearson's chi-square, in standard deviations above its mean. Neighbours share a cell until it expects 50.
double misfit(std::map<double, int> counts, double last, const std::function<double(double)>& log_mass) {
  double sum = 0;
  double cells = 0;
  double expected = 0;
  double seen = 0;
  for (int k = 0; k <= last; ++k) {
    expected += kDraws * std::exp(log_mass(k));
    seen += counts[k];
    if (expected < 50 && k < last) continue;
    sum += (seen - expected) * (seen - expected) / std::max(expected, 1.0);
    ++cells;
    expected = seen = 0;
  }
  EXPECT_EQ(counts.size(), last + 1) << "a value is out of range";
  return (sum - cells) / std::sqrt(2 * cells);
}

TEST(Counts, PoissonHasItsLaw) {
  for (const double mean : {0.01, 0.7, 9.99, 10.0, 14.3, 250.0, 5000.5}) {
    const auto log_mass = [&](double k) { return k * std::log(mean) - mean - std::lgamma(k + 1); };
    EXPECT_LT(misfit(tally([&](double u) { return poisson_variate(mean, u); }), std::floor(2 * mean) + 40,
                     log_mass),
              4)
        << mean;
  }
}

TEST(Counts, BinomialHasItsLaw) {
  for (const double n : {1, 7, 20, 21, 40, 1000}) {
    for (const double p : {0.003, 0.25, 0.5, 0.52, 0.99}) {
      const auto log_mass = [&](double k) {
        return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) + k * std::log(p) +
               (n - k) * std::log1p(-p);
      };
      EXPECT_LT(misfit(tally([&](double u) { return binomial_variate(n, p, u); }), n, log_mass), 4)
          << n << ", " << p;
    }
  }
}

/// Kolmogorov's distance from the normal law, times the root of the number of draws.
double distance_from_normal(const std::map<double, int>& counts, double mean, double variance) {
  double below = 0;
  double distance = 0;
  for (const auto& [k, count] : counts) {
    below += count;
    distance =
        std::max(distance, std::abs(below / kDraws - 0.5 * std::erfc((mean - k) / std::sqrt(2 * variance))));
  }
  return distance * std::sqrt(kDraws);
}

TEST(Counts, AreNormalWhereLogarithmsOfFactorialsWouldCancel) {
  EXPECT_LT(distance_from_normal(tally([](double u) { return poisson_variate(4e15, u); }), 4e15, 4e15), 2);
  EXPECT_LT(
      distance_from_normal(tally([](double u) { return binomial_variate(4e15, 0.25, u); }), 1e15, 7.5e14), 2);
}

TEST(Counts, HaveTheirLimitsAndDomains) {
  EXPECT_EQ(poisson_variate(0, 1), 0);
  EXPECT_LT(poisson_variate(9, 1), 100);
  EXPECT_EQ(poisson_variate(1e300, 0.3), 1e300);
  EXPECT_EQ(binomial_variate(0, 0.3, 0.9), 0);
  EXPECT_EQ(binomial_variate(5, 0, 1), 0);
  EXPECT_EQ(binomial_variate(5, 1, 0), 5);
  EXPECT_EQ(binomial_variate(0.1 * 3 * 10, 1, 0.5), 3);
  for (const double bad : {-1.0, HUGE_VAL, std::nan("")}) {
    EXPECT_TRUE(std::isnan(poisson_variate(bad, 0.5)));
    EXPECT_TRUE(std::isnan(binomial_variate(bad, 0.5, 0.5)));
    EXPECT_TRUE(std::isnan(binomial_variate(5, bad, 0.5)));
  }
  EXPECT_TRUE(std::isnan(binomial_variate(2.5, 0.5, 0.5)));
}

}  // namespace
}  // namespace orrery::ir
