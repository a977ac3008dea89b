// Inversion for small means, and otherwise Hoermann's transformed rejection with a squeeze: PTRS and BTRS
// (1993). The probabilities are in Loader's saddle-point form (2000), which no count makes cancel.

#include "ir/counts.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace orrery::ir {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kTwoPi = 2 * std::numbers::pi;
/// The hats of both rejection methods hold from this mean on.
constexpr double kLeastForRejection = 10;

/// SplitMix64, within (0, 1).
class Uniforms {
 public:
  explicit Uniforms(double seed) : state_(std::bit_cast<std::uint64_t>(seed)) {}

  double operator()() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return (static_cast<double>((z ^ (z >> 31)) >> 12) + 0.5) * 0x1p-52;
  }

 private:
  std::uint64_t state_;
};

/// ln(n!) less Stirling's ln(sqrt(2 pi n) (n/e)^n), for n >= 1.
double stirling_error(double n) {
  if (n < 16) {
    double factorial = 1;
    for (int k = 2; k <= n; ++k) factorial *= k;
    return std::log(factorial / std::sqrt(kTwoPi * n)) - n * std::log(n) + n;
  }
  const double z = 1 / (n * n);
  return (1. / 12 - z * (1. / 360 - z * (1. / 1260 - z * (1. / 1680 - z / 1188)))) / n;
}

/// k ln(k/mean) + mean - k, where `excess` is k - mean.
double deviance(double mean, double excess) {
  const double k = mean + excess;
  const double v = 0.5 * excess / (0.5 * k + 0.5 * mean);
  if (std::abs(v) >= 0.1) return k * std::log(k / mean) - excess;
  double series = 0;
  for (int odd = 17; odd >= 3; odd -= 2) series = (series + 1.0 / odd) * v * v;
  return excess * v + 2 * v * k * series;
}

double log_poisson(double k, double mean) {
  return k == 0 ? -mean : -stirling_error(k) - deviance(mean, k - mean) - 0.5 * std::log(kTwoPi * k);
}

double log_binomial(double k, double n, double p) {
  if (k == 0) return n * std::log1p(-p);
  if (k == n) return n * std::log(p);
  const double excess = std::fma(-n, p, k);
  return stirling_error(n) - stirling_error(k) - stirling_error(n - k) - deviance(n * p, excess) -
         deviance(n * (1 - p), -excess) - 0.5 * std::log(kTwoPi * k * (1 - k / n));
}

/// Sequential search from 0, whose probability is `mass`. `ratio(k)` is that of k to that of k - 1.
template <class Ratio>
double inverted(double u, double mass, Ratio ratio) {
  double k = 0;
  // Rounding may leave a sliver of `u` beyond the whole sum.
  for (; u > mass; ++k) {
    u -= mass;
    mass *= ratio(k + 1);
    if (mass < 0x1p-64 * u) break;
  }
  return k;
}

/// k = floor((2a/s + b) u + centre), for a uniform u about 0 at the distance s from the nearer end.
struct Hat {
  double a;
  double b;
  double centre;
  double squeeze;
  double height;
  double most;
};

template <class LogMass>
double by_rejection(const Hat& hat, double seed, LogMass log_mass) {
  // A large centre would round the fraction that decides the floor.
  const double whole = std::floor(hat.centre);
  for (Uniforms uniform(seed);;) {
    const double u = uniform() - 0.5;
    const double v = uniform();
    const double s = 0.5 - std::abs(u);
    const double k = whole + std::floor((2 * hat.a / s + hat.b) * u + (hat.centre - whole));
    if (s >= 0.07 && v <= hat.squeeze) return k;
    if (k >= 0 && k <= hat.most && std::log(v * hat.height / (hat.a / (s * s) + hat.b)) <= log_mass(k))
      return k;
  }
}

/// For p up to one half.
double successes(double n, double p, double u) {
  const double mean = n * p;
  if (mean < kLeastForRejection) {
    const double odds = p / (1 - p);
    return inverted(u, std::exp(n * std::log1p(-p)), [&](double k) { return odds * (n - k + 1) / k; });
  }
  const double sd = std::sqrt(mean * (1 - p));
  const double b = 1.15 + 2.53 * sd;
  const double peak = std::exp(log_binomial(std::floor((n + 1) * p), n, p));
  const Hat hat{.a = -0.0873 + 0.0248 * b + 0.01 * p,
                .b = b,
                .centre = mean + 0.5,
                .squeeze = 0.92 - 4.2 / b,
                .height = (2.83 + 5.1 / b) * sd * peak,
                .most = n};
  return by_rejection(hat, u, [&](double k) { return log_binomial(k, n, p); });
}

}  // namespace

double poisson_variate(double mean, double u) {
  if (!std::isfinite(mean) || mean < 0) return kNaN;
  if (mean < kLeastForRejection) return inverted(u, std::exp(-mean), [&](double k) { return mean / k; });
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const Hat hat{.a = -0.059 + 0.02483 * b,
                .b = b,
                .centre = mean + 0.43,
                .squeeze = 0.9277 - 3.6224 / (b - 2),
                .height = 1.1239 + 1.1328 / (b - 3.4),
                .most = std::numeric_limits<double>::max()};
  return by_rejection(hat, u, [&](double k) { return log_poisson(k, mean); });
}

double binomial_variate(double count, double p, double u) {
  const double n = std::round(count);
  const bool is_valid = n >= 0 && std::abs(count - n) <= 1e-13 * n && p >= 0 && p <= 1;
  if (!is_valid) return kNaN;
  return p <= 0.5 ? successes(n, p, u) : n - successes(n, 1 - p, 1 - u);
}

}  // namespace orrery::ir
