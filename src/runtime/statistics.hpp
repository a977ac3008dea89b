#pragma once

#include <limits>
#include <span>

namespace orrery::runtime {

/// Summaries that can be merged without cancellation (Chan, Golub and LeVeque).
struct Moments {
  double count = 0;
  double sum = 0;
  double mean = 0;
  double squares = 0;  ///< Of the deviations from the mean
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  [[nodiscard]] double variance() const { return squares / (count - 1); }
  void merge(const Moments& other);
};

/// The same for the products of two variables' deviations.
struct CoMoments {
  double count = 0;
  double mean_x = 0;
  double mean_y = 0;
  double products = 0;

  [[nodiscard]] double covariance() const { return products / (count - 1); }
  void merge(const CoMoments& other);
};

double sum(std::span<const double> values);
Moments moments(std::span<const double> values);
CoMoments co_moments(std::span<const double> x, std::span<const double> y);
inline double covariance(std::span<const double> x, std::span<const double> y) {
  return co_moments(x, y).covariance();
}

/// Interpolates linearly between order statistics.
double quantile(std::span<const double> values, double probability);

}  // namespace orrery::runtime
