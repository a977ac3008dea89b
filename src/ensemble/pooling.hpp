#pragma once

#include "ensemble/share.hpp"
#include "runtime/statistics.hpp"

/// Statistics of a sample that is spread over the ranks. Each gives the values of its Share, end to end, and
/// all get the same result, whatever their number.
namespace orrery::ensemble {

runtime::Total pooled_total(const Share& share, std::span<const double> values);
runtime::Moments pooled_moments(const Share& share, std::span<const double> values);
double pooled_covariance(const Share& share, std::span<const double> x, std::span<const double> y);
/// Interpolates linearly between order statistics. It reorders the values if there are several ranks.
double pooled_quantile(ranks::Ranks& ranks, std::span<double> values, double probability);
std::size_t pooled_count(ranks::Ranks& ranks, std::size_t count);

}  // namespace orrery::ensemble
