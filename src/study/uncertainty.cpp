#include "study/uncertainty.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "passes/slices.hpp"

namespace orrery::study {
namespace {

/// An unknown with a smaller share in a lost direction has it from the errors of the columns.
constexpr double kLeastShare = 1e-3;

/// Whether the residuals all but ignore a direction: one standard error along it is so long that the slopes
/// change ten times over.
bool is_vague(const Direction& direction, std::span<const Column> columns, double deviation) {
  double reach = 0;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (columns[j].size > 0)
      reach = std::max(reach, std::abs(direction.shares[j]) / (columns[j].size * columns[j].length()));
  }
  return direction.gain < 0.01 && deviation * reach > 10 * direction.gain;
}

/// Two unknowns go together if the projector onto the directions links them, whichever basis those are.
std::vector<std::vector<std::size_t>> groups_of(std::span<const Direction> directions, std::size_t count) {
  std::vector<std::vector<std::size_t>> links(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j) {
      double link = 0;
      for (const Direction& direction : directions) link += direction.shares[i] * direction.shares[j];
      if (std::abs(link) > 10 * kLeastShare) links[i].push_back(j);
    }
  }
  std::vector<std::vector<std::size_t>> groups = passes::strong_components(links);
  std::erase_if(groups, [](const auto& group) { return group.size() < 2; });
  for (auto& group : groups) std::ranges::sort(group);
  std::ranges::sort(groups);
  return groups;
}

/// Abramowitz and Stegun's 26.7.3 and 26.7.4, for t = sqrt(freedom) tan(angle).
double student_share(double angle, std::size_t freedom) {
  const double cosine = std::cos(angle);
  const bool is_odd = freedom % 2 == 1;
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (std::size_t k = is_odd ? 3 : 2; k <= freedom; k += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(k - 1) / static_cast<double>(k);
  }
  return is_odd ? 2 * std::numbers::inv_pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

}  // namespace

double least_gain(std::span<const Column> columns) {
  double error = 1e-14;
  // At a kink the slopes differ between the sides, but are no less real.
  for (const Column& column : columns) error = std::max(error, std::min(column.error, 1e-4));
  return 10 * error;
}

Uncertainty uncertainty_of(std::span<const Column> columns, std::span<const Direction> directions,
                           std::span<const double> residuals) {
  const std::size_t count = columns.size();
  const auto rank = static_cast<std::size_t>(std::ranges::count_if(
      directions, [least = least_gain(columns)](const Direction& one) { return one.gain > least; }));
  Uncertainty result{.freedom = residuals.size() - rank, .covariance = Vector(count * count)};
  result.deviation =
      result.freedom > 0 ? norm(residuals) / std::sqrt(static_cast<double>(result.freedom)) : NAN;

  std::vector<Direction> weak(directions.begin() + static_cast<std::ptrdiff_t>(rank), directions.end());
  for (std::size_t j = 0; j < count; ++j) {
    Vector parts;
    for (const Direction& direction : directions.first(rank))
      parts.push_back(direction.shares[j] / direction.gain);
    const auto has_share = [j](const Direction& lost) { return std::abs(lost.shares[j]) > kLeastShare; };
    const bool is_open = columns[j].size == 0 || std::ranges::any_of(weak, has_share);
    result.errors.push_back(is_open ? HUGE_VAL : norm(parts) * (result.deviation / columns[j].size));
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j) {
      double& entry = result.covariance[i * count + j];
      for (const auto& [shares, gain] : directions.first(rank))
        entry += shares[i] * shares[j] / (gain * gain);
      entry *= result.deviation / columns[i].size * (result.deviation / columns[j].size);
      if (std::isinf(result.errors[i]) || std::isinf(result.errors[j])) entry = i == j ? HUGE_VAL : NAN;
    }
  }
  std::ranges::copy_if(directions.first(rank), std::back_inserter(weak),
                       [&](const Direction& one) { return is_vague(one, columns, result.deviation); });
  result.confounded = groups_of(weak, count);
  return result;
}

double student_bound(double probability, std::size_t freedom) {
  // Beyond this, five digits stay the same.
  freedom = std::min<std::size_t>(freedom, 100'000);
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 32; ++halving) {
    const double middle = (low + high) / 2;
    (student_share(middle, freedom) < probability ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(freedom)) * std::tan(low);
}

}  // namespace orrery::study
