#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// Estimates of a sample's distribution. The samples are not empty, and their values are finite.
namespace orrery::study {

/// Bin i reaches from edge i up to edge i + 1.
struct Histogram {
  std::vector<double> edges;
  std::vector<double> densities;  ///< Scaled so that the bars' area is 1
};

/// How many values are at least `low`, and below `high`. They need not be finite.
std::size_t count_within(std::span<const double> sample, double low, double high);

/// With 0 bins it chooses round edges, or one bin for each value if those are whole numbers.
Histogram histogram(std::span<const double> sample, std::size_t bins);

/// Silverman's rule of thumb for the width of a Parzen window.
double window_width(std::span<const double> sample);

/// The Parzen estimate at `x`, with a normal window whose standard deviation is `width`.
double density(std::span<const double> sample, double x, double width);

struct DensityCurve {
  std::vector<double> x;
  std::vector<double> densities;
};

/// The same over the sample's whole range, in a time that does not grow with the number of points drawn.
DensityCurve density_curve(std::span<const double> sample, double width);

}  // namespace orrery::study
