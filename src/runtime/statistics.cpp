#include "runtime/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include "syntax/missing.hpp"

namespace orrery::runtime {
namespace {

/// Short enough to stay in the cache for a second pass. Longer samples are halved, which bounds rounding.
constexpr std::size_t kBlock = 1024;

/// Folds term(0), term(1), ... in independent chains, which the compiler turns into vector code.
template <class Term, class Combine>
double fold(std::size_t count, double neutral, Term term, Combine combine) {
  constexpr std::size_t kChains = 16;
  std::array<double, kChains> chains{};
  chains.fill(neutral);
  const std::size_t whole = count / kChains * kChains;
  for (std::size_t first = 0; first < whole; first += kChains) {
#pragma GCC unroll 16
    for (std::size_t chain = 0; chain < kChains; ++chain)
      chains[chain] = combine(term(first + chain), chains[chain]);
  }
  for (std::size_t i = whole; i < count; ++i) neutral = combine(term(i), neutral);
#pragma GCC unroll 4
  for (std::size_t half = kChains / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
    for (std::size_t chain = 0; chain < half; ++chain)
      chains[chain] = combine(chains[chain + half], chains[chain]);
  }
  return combine(chains[0], neutral);
}

template <class Term>
double sum_of(std::size_t count, Term term) {
  return fold(count, 0.0, term, std::plus<>());
}

std::vector<double> without_missing(std::span<const double> values) {
  std::vector<double> present;
  std::ranges::remove_copy_if(values, std::back_inserter(present), syntax::is_missing);
  return present;
}

/// A result that is NaN is the cue to look, so complete data costs nothing more.
bool has_missing(std::span<const double> values, double result) {
  return std::isnan(result) && std::ranges::any_of(values, syntax::is_missing);
}

/// The values that sorting would put at `place` and after it. NaN if any value is.
std::pair<double, double> neighbours_at(std::span<const double> values, std::size_t place) {
  constexpr std::size_t kFew = 256;
  const std::size_t count = values.size();
  const auto kept = std::make_unique_for_overwrite<double[]>(count);  // NOLINT(modernize-avoid-c-arrays)
  if (count > kFew) {
    // After Floyd and Rivest: a sample brackets the place, and one pass keeps what lies within.
    const std::size_t stride = static_cast<std::size_t>(2 * std::cbrt(count)) | 1U;
    std::vector<double> sample;
    for (std::size_t i = 0; i < count; i += stride) sample.push_back(values[i]);
    const std::size_t margin = static_cast<std::size_t>(1.5 * std::sqrt(sample.size())) + 1;
    const std::size_t middle = place / stride;
    const double low = middle < margin ? -HUGE_VAL : neighbours_at(sample, middle - margin).first;
    const double high =
        middle + margin >= sample.size() ? HUGE_VAL : neighbours_at(sample, middle + margin).first;
    std::size_t below = 0;
    std::size_t within = 0;
    // Without branches, which could not be predicted. A NaN counts as within.
    for (const double value : values) {
      kept[within] = value;
      const auto is_below = static_cast<std::size_t>(value < low);
      below += is_below;
      within += 1 - is_below - static_cast<std::size_t>(value > high);
    }
    const bool is_bracketed = below <= place && std::min(place + 2, count) <= below + within;
    if (is_bracketed && within < count / 4 * 3) return neighbours_at({kept.get(), within}, place - below);
  }
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return {NAN, NAN};
  double* const end = std::ranges::copy(values, kept.get()).out;
  double* const nth = kept.get() + place;
  std::nth_element(kept.get(), nth, end);
  return {*nth, nth + 1 == end ? *nth : *std::min_element(nth + 1, end)};
}

}  // namespace

double unless_empty(double count, double value) { return count > 0 ? value : syntax::kMissing; }

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  const double shift = other.mean - mean;
  const double weight = other.count / (count + other.count);
  squares += other.squares + (count > 0 ? shift * shift * count * weight : 0);
  mean += shift * weight;
  count += other.count;
  sum += other.sum;
  min = std::isnan(other.min) ? other.min : std::min(min, other.min);
  max = std::isnan(other.max) ? other.max : std::max(max, other.max);
}

void CoMoments::merge(const CoMoments& other) {
  if (other.count == 0) return;
  const double weight = other.count / (count + other.count);
  products += other.products + (other.mean_x - mean_x) * (other.mean_y - mean_y) * count * weight;
  mean_x += (other.mean_x - mean_x) * weight;
  mean_y += (other.mean_y - mean_y) * weight;
  count += other.count;
}

Total total(std::span<const double> values) {
  const std::size_t count = values.size();
  if (count > kBlock) {
    Total result = total(values.first(count / 2));
    result.merge(total(values.subspan(count / 2)));
    return result;
  }
  const double sum = sum_of(count, [&](std::size_t i) { return values[i]; });
  return has_missing(values, sum) ? total(without_missing(values)) : Total{sum, static_cast<double>(count)};
}

Moments moments(std::span<const double> values) {
  const std::size_t count = values.size();
  Moments result;
  if (count > kBlock) {
    result = moments(values.first(count / 2));
    result.merge(moments(values.subspan(count / 2)));
    return result;
  }
  const auto value = [&](std::size_t i) { return values[i]; };
  result.count = static_cast<double>(count);
  result.sum = sum_of(count, value);
  if (has_missing(values, result.sum)) return moments(without_missing(values));
  if (count == 0) return result;
  const double mean = result.mean = result.sum / result.count;
  result.squares = sum_of(count, [&](std::size_t i) { return (values[i] - mean) * (values[i] - mean); });
  result.min = fold(count, result.min, value, [](double a, double b) { return a < b ? a : b; });
  result.max = fold(count, result.max, value, [](double a, double b) { return a > b ? a : b; });
  if (std::isnan(result.sum) && std::ranges::any_of(values, [](double x) { return std::isnan(x); }))
    result.min = result.max = NAN;
  return result;
}

CoMoments co_moments(std::span<const double> x, std::span<const double> y) {
  const std::size_t count = x.size();
  CoMoments result;
  if (count > kBlock) {
    result = co_moments(x.first(count / 2), y.first(count / 2));
    result.merge(co_moments(x.subspan(count / 2), y.subspan(count / 2)));
    return result;
  }
  if (count == 0) return result;
  result.count = static_cast<double>(count);
  result.mean_x = sum_of(count, [&](std::size_t i) { return x[i]; }) / result.count;
  result.mean_y = sum_of(count, [&](std::size_t i) { return y[i]; }) / result.count;
  if (has_missing(x, result.mean_x) || has_missing(y, result.mean_y)) {
    std::array<std::vector<double>, 2> complete;
    for (std::size_t i = 0; i < count; ++i) {
      if (syntax::is_missing(x[i]) || syntax::is_missing(y[i])) continue;
      complete[0].push_back(x[i]);
      complete[1].push_back(y[i]);
    }
    return co_moments(complete[0], complete[1]);
  }
  result.products =
      sum_of(count, [&](std::size_t i) { return (x[i] - result.mean_x) * (y[i] - result.mean_y); });
  return result;
}

double quantile(std::span<const double> values, double probability) {
  if (values.empty()) return syntax::kMissing;
  const double position = probability * static_cast<double>(values.size() - 1);
  const auto [low, high] = neighbours_at(values, static_cast<std::size_t>(position));
  if (has_missing(values, low)) return quantile(without_missing(values), probability);
  const double fraction = position - std::floor(position);
  // The sign of a zero would depend on the order of the values.
  return fraction == 0 || low == high ? low + 0.0 : std::lerp(low + 0.0, high + 0.0, fraction);
}

}  // namespace orrery::runtime
