#include "plot/scale.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plot/date_ticks.hpp"

namespace orrery::plot {
namespace {

constexpr double kLargest = 1e300;      // Leaves room to subtract and add margins
constexpr double kRounding = 1e-9;      // A tick this near an end, in steps, is inside
constexpr double kFinestRange = 1e-12;  // Relative to the values; anything finer is rounding

int decade(double value) { return static_cast<int>(std::floor(std::log10(value) + kRounding)); }

/// The least of 1, 2, 5, 10, 20, ... and their fractions that is no less than `step`.
double round_up(double step) {
  const double unit = std::pow(10.0, decade(step));
  for (const double factor : {1, 2, 5}) {
    if (factor * unit >= step * (1 - kRounding)) return factor * unit;
  }
  return 10 * unit;
}

std::vector<double> multiples(Range range, double step) {
  std::vector<double> values;
  const auto last = std::llround(std::floor(range.high / step + kRounding));
  for (auto n = std::llround(std::ceil(range.low / step - kRounding)); n <= last; ++n) {
    values.push_back(static_cast<double>(n) * step);
  }
  return values;
}

std::vector<double> round_values(Range range, int most, double least_step) {
  for (double step = round_up(std::max(range.length() / (most + 1), least_step));;
       step = round_up(1.5 * step)) {
    std::vector<double> values = multiples(range, step);
    if (std::ssize(values) <= most) return values;
  }
}

/// "2.5e-7", without the padding that printf adds.
std::string scientific(double value) {
  const std::string text = fmt::format("{:.13e}", value);
  const std::size_t mark = text.find('e');
  std::size_t end = text.find_last_not_of('0', mark - 1);
  if (text[end] != '.') ++end;
  const int exponent = std::stoi(text.substr(mark + 1));
  return exponent == 0 ? text.substr(0, end) : fmt::format("{}e{}", text.substr(0, end), exponent);
}

bool needs_exponent(double magnitude) { return magnitude >= 1e6 || magnitude < 1e-3 * (1 - kRounding); }

std::vector<Tick> linear_ticks(Range range, int most, bool whole) {
  const std::vector<double> values = round_values(range, most, whole ? 1 : 0);
  const double step = values.size() > 1 ? values[1] - values[0] : round_up(range.length() / 10);
  const int decimals = std::max(0, -decade(step * 1.01));
  const bool exponent = needs_exponent(std::max(-range.low, range.high));
  std::vector<Tick> ticks;
  ticks.reserve(values.size());
  for (const double value : values) {
    ticks.push_back({value, value == 0 ? "0"
                            : exponent ? scientific(value)
                                       : fmt::format("{:.{}f}", value, decimals)});
  }
  return ticks;
}

std::vector<Tick> logarithmic_ticks(Range range, int most) {
  const Range decades{std::log10(range.low), std::log10(range.high)};
  if (decades.length() < 1) return linear_ticks(range, most, false);
  const bool exponent = needs_exponent(range.low) || needs_exponent(range.high);
  const bool subdivide = decades.length() < 2.5 && 3 * decades.length() < most;
  std::vector<Tick> ticks;
  for (const double power :
       subdivide ? multiples({decades.low - 1, decades.high}, 1) : round_values(decades, most, 1)) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10.0, power);
      if (value >= range.low * (1 - kRounding) && value <= range.high * (1 + kRounding)) {
        ticks.push_back({value, exponent ? scientific(value) : fmt::format("{:g}", value)});
      }
      if (!subdivide) break;
    }
  }
  return ticks;
}

}  // namespace

Scale Scale::around(Range data, bool logarithmic, double margin) {
  if (data.empty()) data = logarithmic ? Range{1, 10} : Range{0, 1};
  const auto position = [&](double value) {
    return logarithmic ? std::log10(std::clamp(value, 1 / kLargest, kLargest))
                       : std::clamp(value, -kLargest, kLargest);
  };
  const double low = position(data.low);
  const double high = position(data.high);
  const double size = std::max(-low, high);
  double extra = margin * (high - low);
  if (high - low <= std::max(kFinestRange * size, 1 / kLargest)) {
    extra = logarithmic || size < 1 / kLargest ? 1 : size / 10;
  }
  Range range{low - extra, high + extra};
  if (logarithmic) {
    range = {std::pow(10.0, std::max(range.low, -301.0)), std::pow(10.0, std::min(range.high, 301.0))};
  }
  return {.range = range, .logarithmic = logarithmic};
}

double Scale::logarithmic_fraction(double value) const {
  return (std::log(value) - std::log(range.low)) / (std::log(range.high) - std::log(range.low));
}

std::vector<Tick> Scale::ticks(int most) const {
  most = std::max(most, 2);
  if (has_dates) return date_ticks(range, most);
  return logarithmic ? logarithmic_ticks(range, most) : linear_ticks(range, most, whole);
}

}  // namespace orrery::plot
