#include "study/sobol.hpp"

#include <cmath>

#include "model/random.hpp"
#include "runtime/statistics.hpp"

namespace orrery::study {
namespace {

double mean_of(std::span<const double> x) { return runtime::sum(x) / static_cast<double>(x.size()); }

/// The ratio of two means, with its error by the delta method.
Effect ratio_of(Vector terms, const Vector& squares) {
  const double variance = mean_of(squares);
  const double share = mean_of(terms) / variance;
  for (std::size_t k = 0; k < terms.size(); ++k)
    terms[k] = terms[k] / variance - share * (squares[k] / variance);
  return {share, std::sqrt(runtime::moments(terms).variance() / static_cast<double>(terms.size()))};
}

}  // namespace

/// Sattolo's method, which leaves no element in its place.
Vector shuffled(std::span<const double> values) {
  Vector result(values.begin(), values.end());
  model::Random random;
  random.state = random.stream_of(~std::uint64_t{0});
  for (std::size_t last = result.size() - 1; last > 0; --last)
    std::swap(result[last], result[static_cast<std::size_t>(random.uniform() * static_cast<double>(last))]);
  return result;
}

double correlation(std::span<const double> x, std::span<const double> y) {
  const double x_mean = mean_of(x);
  const double y_mean = mean_of(y);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    xx += (x[k] - x_mean) * (x[k] - x_mean);
    xy += (x[k] - x_mean) * (y[k] - y_mean);
    yy += (y[k] - y_mean) * (y[k] - y_mean);
  }
  return xy / (std::sqrt(xx) * std::sqrt(yy));
}

Effects effects_of(std::span<const double> a, std::span<const double> b, std::span<const double> mixed) {
  // An offset would leave the estimates' means alone, but add to their scatter.
  const double centre = (mean_of(a) + mean_of(b)) / 2;
  Vector squares;
  Vector alone;
  Vector in_all;
  for (std::size_t k = 0; k < a.size(); ++k) {
    squares.push_back(((a[k] - centre) * (a[k] - centre) + (b[k] - centre) * (b[k] - centre)) / 2);
    alone.push_back((b[k] - centre) * (mixed[k] - a[k]));
    in_all.push_back((mixed[k] - a[k]) * (mixed[k] - a[k]) / 2);
  }
  return {ratio_of(std::move(alone), squares), ratio_of(std::move(in_all), squares)};
}

}  // namespace orrery::study
