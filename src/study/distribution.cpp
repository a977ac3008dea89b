#include "study/distribution.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ir/word.hpp"
#include "runtime/statistics.hpp"

namespace orrery::study {
namespace {

constexpr double kMostChosenBins = 100;

std::pair<double, double> range_of(std::span<const double> sample) {
  const runtime::Moments moments = runtime::moments(sample);
  return {moments.min, moments.max};
}

double interquartile_range(std::span<const double> sample) {
  return runtime::quantile(sample, 0.75) - runtime::quantile(sample, 0.25);
}

[[gnu::always_inline]] inline double window(double distance, double width) {
  const double z = distance / width;
  return ir::elementary::expand<ir::Op::Exp>(ir::Word(-z * z / 2)).real() *
         (std::numbers::inv_sqrtpi / (std::numbers::sqrt2 * width));
}

/// A width for a sample that has none of its own.
double nominal_width(double value) { return value != 0 ? std::abs(value) / 100 : 1; }

/// 1, 2 or 5 times a power of ten, at least `least`.
double round_up(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

struct Bins {
  double first;
  double width;
  double count;
};

/// Freedman and Diaconis's rule, rounded.
Bins choose_bins(std::span<const double> sample, double low, double high) {
  const auto count = static_cast<double>(sample.size());
  double least = 2 * interquartile_range(sample) / std::cbrt(count);
  if (least == 0) least = (high - low) / std::sqrt(count);
  least = std::max({least, (high - low) / kMostChosenBins, 1e-14 * std::abs(low)});
  if (low == high) least = nominal_width(low);
  // Edges that fell among whole numbers would give some bins more of them than others.
  const bool is_whole = std::ranges::all_of(sample, [](double x) { return x == std::floor(x); });
  const double width = round_up(is_whole ? std::max(least, 1.0) : least);
  const double first = std::floor(low / width) * width - (is_whole ? 0.5 : 0);
  return {first, width, std::max(1.0, std::ceil((high - first) / width))};
}

}  // namespace

std::size_t count_within(std::span<const double> sample, double low, double high) {
  std::size_t count = 0;
  for (const double x : sample)
    count += static_cast<std::size_t>(x >= low) & static_cast<std::size_t>(x < high);
  return count;
}

Histogram histogram(std::span<const double> sample, std::size_t bins) {
  const auto [low, high] = range_of(sample);
  const auto asked = static_cast<double>(bins);
  const auto [first, width, count] =
      bins > 0 && low < high ? Bins{low, (high - low) / asked, asked} : choose_bins(sample, low, high);
  Histogram result{.densities = std::vector<double>(static_cast<std::size_t>(count))};
  for (std::size_t i = 0; i <= result.densities.size(); ++i) {
    result.edges.push_back(first + static_cast<double>(i) * width);
  }
  for (const double x : sample) {
    ++result.densities[static_cast<std::size_t>(std::min(std::max(0.0, (x - first) / width), count - 1))];
  }
  for (double& height : result.densities) height /= static_cast<double>(sample.size()) * width;
  return result;
}

double window_width(std::span<const double> sample) {
  const runtime::Moments moments = runtime::moments(sample);
  if (moments.min == moments.max) return nominal_width(moments.min);
  const double deviation = std::sqrt(moments.variance());
  const double robust = interquartile_range(sample) / 1.34;
  return 0.9 * (robust > 0 ? std::min(deviation, robust) : deviation) * std::pow(moments.count, -0.2);
}

double density(std::span<const double> sample, double x, double width) {
  double total = 0;
  std::array<double, 512> terms;
  for (std::size_t first = 0; first < sample.size(); first += terms.size()) {
    const std::size_t count = std::min(terms.size(), sample.size() - first);
    for (std::size_t i = 0; i < count; ++i) terms[i] = window(x - sample[first + i], width);
    total += runtime::sum(std::span(terms).first(count));
  }
  return total / static_cast<double>(sample.size());
}

/// Each value is shared between its two neighbours on a fine grid, and the window then smooths the grid.
DensityCurve density_curve(std::span<const double> sample, double width) {
  constexpr std::size_t kPoints = 2048;
  constexpr double kReach = 4;
  const auto [low, high] = range_of(sample);
  const double first = low - kReach * width;
  const double spacing = (high - low + 2 * kReach * width) / (kPoints - 1);
  std::vector<double> shares(kPoints);
  for (const double value : sample) {
    const double place = std::min(std::max(0.0, (value - first) / spacing), kPoints - 2.0);
    const auto left = static_cast<std::size_t>(place);
    shares[left + 1] += place - std::floor(place);
    shares[left] += 1 - (place - std::floor(place));
  }
  // A window narrower than the grid would not keep the area at 1.
  std::vector<double> weights(kPoints);
  for (std::size_t i = 0; i < kPoints; ++i) {
    weights[i] = window(static_cast<double>(i) * spacing, std::max(width, spacing)) /
                 static_cast<double>(sample.size());
  }
  DensityCurve curve;
  for (std::size_t i = 0; i < kPoints; ++i) {
    double total = 0;
    for (std::size_t k = 0; k < kPoints; ++k) total += shares[k] * weights[i > k ? i - k : k - i];
    curve.x.push_back(first + static_cast<double>(i) * spacing);
    curve.densities.push_back(total);
  }
  return curve;
}

}  // namespace orrery::study
