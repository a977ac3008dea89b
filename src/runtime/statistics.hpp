#pragma once

#include <limits>
#include <span>

/// All of these leave out missing values. Any other NaN makes the result NaN.
namespace orrery::runtime {

/// `value`, or a missing one for a statistic of no values.
double unless_empty(double count, double value);

struct Total {
  double sum = 0;
  double count = 0;

  [[nodiscard]] double mean() const { return unless_empty(count, sum / count); }
  void merge(const Total& other) {
    sum += other.sum;
    count += other.count;
  }
};

/// Summaries that can be merged without cancellation (Chan, Golub and LeVeque).
struct Moments {
  double count = 0;
  double sum = 0;
  double mean = 0;
  double squares = 0;  ///< Of the deviations from the mean
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  [[nodiscard]] double variance() const { return unless_empty(count, squares / (count - 1)); }
  [[nodiscard]] double least() const { return unless_empty(count, min); }
  [[nodiscard]] double greatest() const { return unless_empty(count, max); }
  void merge(const Moments& other);
};

/// The same for the products of two variables' deviations.
struct CoMoments {
  double count = 0;
  double mean_x = 0;
  double mean_y = 0;
  double products = 0;

  [[nodiscard]] double covariance() const { return unless_empty(count, products / (count - 1)); }
  void merge(const CoMoments& other);
};

Total total(std::span<const double> values);
inline double sum(std::span<const double> values) { return total(values).sum; }
Moments moments(std::span<const double> values);
CoMoments co_moments(std::span<const double> x, std::span<const double> y);
inline double covariance(std::span<const double> x, std::span<const double> y) {
  return co_moments(x, y).covariance();
}

/// Interpolates linearly between order statistics.
double quantile(std::span<const double> values, double probability);

}  // namespace orrery::runtime
