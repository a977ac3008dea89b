#include "study/jacobian.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "study/scales.hpp"

namespace orrery::study {
namespace {

/// A central difference is then off by about the square of this, or by this much noise.
constexpr double kBend = 1e-4;
constexpr double kMostBend = 3 * kBend;
constexpr double kStraight = 1e-9;
constexpr double kRounding = 0x1p-52;

/// Relative to the first.
double disagreement(const Column& a, const Column& b) {
  return a.slopes.empty() || b.slopes.empty() ? HUGE_VAL : distance(a.slopes, b.slopes) / a.size;
}

}  // namespace

/// Several partial sums let it be vectorised.
double dot(std::span<const double> a, std::span<const double> b) {
  std::array<double, 8> sums{};
  std::size_t k = 0;
  for (; k + sums.size() <= a.size(); k += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[k + lane] * b[k + lane];
  }
  for (; k < a.size(); ++k) sums[0] += a[k] * b[k];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double norm(std::span<const double> x) {
  if (const double squares = dot(x, x); !(squares < 1e-280 || squares > 1e280)) return std::sqrt(squares);
  double largest = 0;
  for (const double element : x) largest = std::max(largest, std::abs(element));
  if (largest == 0) return 0;
  double sum = 0;
  for (const double element : x) sum += (element / largest) * (element / largest);
  return largest * std::sqrt(sum);
}

double distance(std::span<const double> a, std::span<const double> b) {
  Vector difference(a.size());
  std::ranges::transform(a, b, difference.begin(), std::minus());
  return norm(difference);
}

Jacobian::Jacobian(const Residuals& residuals, std::span<const Unknown> unknowns)
    : residuals_(residuals), unknowns_(unknowns), calibrated_at_(unknowns.size(), NAN) {
  for (const Unknown& unknown : unknowns) columns_.push_back({.step = 4 * kBend * guessed_step(unknown)});
}

Vector Jacobian::moved(std::size_t unknown, double distance) const {
  Vector point = point_;
  point[unknown] += distance;
  return point;
}

double Jacobian::within_limits(std::size_t unknown, double step) const {
  return std::min(std::max(step, least_step(point_[unknown])),
                  (unknowns_[unknown].high - unknowns_[unknown].low) / 4);
}

std::vector<Vector> Jacobian::samples(std::size_t unknown, double step) const {
  const bool is_low = point_[unknown] - step < unknowns_[unknown].low;
  const bool is_high = point_[unknown] + step > unknowns_[unknown].high;
  return {moved(unknown, is_high ? -step : step),
          moved(unknown, is_low ? 2 * step : (is_high ? -2 * step : -step))};
}

Column Jacobian::parabola(std::size_t unknown, double step, std::span<const Vector> points,
                          std::span<const Vector> found) const {
  Column column{.step = step, .bend = HUGE_VAL};
  if (found[0].empty() || found[1].empty()) return column;
  const double a = points[0][unknown] - point_[unknown];
  const double b = points[1][unknown] - point_[unknown];
  Vector slopes(values_.size());
  Vector bends(values_.size());
  for (std::size_t k = 0; k < values_.size(); ++k) {
    const double secant = (found[0][k] - values_[k]) / a;
    bends[k] = (secant - (found[1][k] - values_[k]) / b) * (a / (a - b));
    slopes[k] = secant - bends[k];
  }
  const double size = norm(slopes);
  const double rounding = kRounding * norm(values_) / step;
  if (!(size > 16 * rounding && std::isfinite(size))) {
    column.bend = norm(bends) <= 16 * rounding ? 0 : HUGE_VAL;
    return column;
  }
  const double bend = std::max({norm(bends) / size, rounding / size, kRounding});
  for (double& half : bends) half *= 1 / a;
  return {std::move(slopes), size, step, bend, bend, std::move(bends)};
}

Column Jacobian::central(std::size_t unknown, double step) const {
  step = within_limits(unknown, step);
  std::vector<Vector> points = samples(unknown, step);
  std::vector<Vector> found = residuals_(points);
  // The edge of the residuals' domain is a bound too.
  if (const std::size_t lost = found[0].empty() ? 0 : 1; found[0].empty() != found[1].empty()) {
    points[lost] = moved(unknown, (points[1 - lost][unknown] - point_[unknown]) / 2);
    found[lost] = residuals_({points[lost]})[0];
  }
  return parabola(unknown, step, points, found);
}

/// Curvature asks for a shorter step, and noise or rounding for a longer one.
Column Jacobian::calibrated(std::size_t unknown, const Column& first) const {
  constexpr int kMostTries = 8;
  const auto bend_of = [](const Column& column) { return column.slopes.empty() ? HUGE_VAL : column.bend; };
  Column best = first;
  for (const bool shrinks : {true, false}) {
    Column last = first;
    for (int tries = 0; tries < (shrinks ? kMostTries : kMostTries / 2) && bend_of(best) > kMostBend;
         ++tries) {
      if (shrinks && last.bend == 0) break;
      const double factor = std::clamp(bend_of(last) / kBend, 4.0, 1e3);
      const double step = within_limits(unknown, shrinks ? last.step / factor : last.step * factor);
      if (step == last.step) break;
      const double before = bend_of(last);
      last = central(unknown, step);
      if (bend_of(last) < std::min(bend_of(best) / 2, 0.1)) best = last;
      // A kink within the step looks like noise, until the step has shrunk past it.
      const bool may_be_kink = shrinks && last.bend * last.size * last.step > kBend * norm(values_);
      if (before < 0.1 && bend_of(last) > before && !may_be_kink) break;
    }
  }
  return best;
}

/// From afar, a kink looks straight too. So a step that outweighs the residuals must prove no worse than a
/// short one.
Column Jacobian::shortened(std::size_t unknown, Column column) const {
  const double size = norm(values_);
  if (!(column.size * column.step > size)) return column;
  Column other = central(unknown, std::max(0.01 * size / column.size, 1e-6 * column.step));
  return other.size > 0 && other.bend < std::max(column.bend / 10, kStraight) ? other : column;
}

void Jacobian::renew(const Vector& point, const Vector& values, bool is_precise) {
  point_ = point;
  values_ = values;
  std::vector<Vector> points;
  std::vector<char> is_central;
  bool is_close = true;
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    is_close =
        is_close && std::abs(point[j] - calibrated_at_[j]) < 3 * column.step && column.bend <= kMostBend;
  }
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    Column& column = columns_[j];
    const bool is_near = std::abs(point[j] - calibrated_at_[j]) < column.length();
    is_central.push_back(static_cast<char>((is_precise && !is_close) || !is_near || column.slopes.empty()));
    // The step follows the curvature when that eases.
    if (is_central[j] != 0 && column.bend < kBend / 10)
      column.step = std::max(column.step, std::min(kBend * std::abs(point[j]), kBend * column.length()));
    column.step = within_limits(j, column.step);
    const std::vector<Vector> pair = samples(j, column.step);
    points.insert(points.end(), pair.begin(), pair.begin() + 1 + is_central[j]);
  }
  is_precise_ = (is_precise && is_close) || std::ranges::count(is_central, 0) == 0;
  const std::vector<Vector> found = residuals_(points);
  for (std::size_t j = 0, next = 0; j < columns_.size(); next += 1 + is_central[j++]) {
    Column& column = columns_[j];
    if (is_central[j] == 0 && !found[next].empty() && found[next] != values) {
      const double step = points[next][j] - point[j];
      for (std::size_t k = 0; k < values.size(); ++k)
        column.slopes[k] = (found[next][k] - values[k]) * (1 / step) - step * column.halves[k];
      column.size = norm(column.slopes);
      continue;
    }
    const bool was_idle = column.slopes.empty() && !std::isnan(calibrated_at_[j]);
    column = is_central[j] != 0
                 ? parabola(j, column.step, std::span(points).subspan(next), std::span(found).subspan(next))
                 : central(j, column.step);
    if (!was_idle || column.bend > 0) column = shortened(j, calibrated(j, column));
    calibrated_at_[j] = point[j];
  }
}

void Jacobian::refine() {
  constexpr int kMostTries = 6;
  constexpr double kEnough = 1e-11;
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    if (columns_[j].slopes.empty()) continue;
    Column fine = columns_[j];
    Column coarse = central(j, 4 * fine.step);
    // Under curvature the bend grows with the step, and the first pair serves.
    for (int tries = 0; tries < kMostTries && coarse.bend < 2 * fine.bend; ++tries) {
      if (disagreement(fine, coarse) < kEnough || coarse.step == fine.step) break;
      Column coarser = central(j, 4 * coarse.step);
      if (coarser.step == coarse.step || !(disagreement(coarse, coarser) < disagreement(fine, coarse))) break;
      fine = std::exchange(coarse, std::move(coarser));
    }
    const double error = disagreement(fine, coarse);
    const double weight = coarse.step / fine.step * (coarse.step / fine.step) - 1;
    if (error < fine.bend && weight > 1) {
      for (std::size_t k = 0; k < values_.size(); ++k)
        fine.slopes[k] += (fine.slopes[k] - coarse.slopes[k]) / weight;
      fine.error = coarse.bend < 2 * fine.bend ? error : error / weight;
    }
    columns_[j] = std::move(fine);
  }
}

void Jacobian::drop(std::size_t unknown) { columns_[unknown] = {.step = columns_[unknown].step}; }

}  // namespace orrery::study
