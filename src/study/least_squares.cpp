#include "study/least_squares.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "study/scales.hpp"
#include "study/search.hpp"

namespace orrery::study {
namespace {

/// Of a column's step, which is about 1e-4 of the length over which it bends: a move that no longer counts.
constexpr double kSettled = 2e-4;

Vector sum_of(Vector a, const Vector& b, double factor = 1) {
  for (std::size_t k = 0; k < b.size(); ++k) a[k] += factor * b[k];
  return a;
}

double scaled_norm(Vector move, const Vector& scales) {
  std::ranges::transform(move, scales, move.begin(), std::multiplies());
  return norm(move);
}

class Fitter {
 public:
  Fitter(const Residuals& residuals, std::span<const Unknown> unknowns)
      : ask_(residuals), unknowns_(unknowns), jacobian_(residuals_, unknowns) {}

  Fit run() {
    const Minimum footing = find_footing(
        [this](auto point) {
          return visit({point.begin(), point.end()});
        },
        unknowns_);
    if (footing.outcome == Outcome::Undefined) return {footing};
    Fit result;
    result.outcome = converge();
    result.point = point_;
    result.cost = size_ * size_;
    for (std::size_t j = 0; j < point_.size(); ++j) {
      if (columns()[j].size == 0 && !is_at_cusp(j)) result.idle.push_back(j);
    }
    if (result.idle.size() == point_.size() && !has_varied_) result.outcome = Outcome::Flat;
    for (std::size_t k = 0; k < values_.size(); ++k) {
      const auto moves = [k](const Column& column) { return column.size > 0 && column.slopes[k] != 0; };
      if (std::ranges::none_of(columns(), moves)) result.immovable.push_back(values_[k]);
    }
    result.uncertainty = uncertainty_of(columns(), directions_, values_);
    return result;
  }

 private:
  [[nodiscard]] std::span<const Column> columns() const { return jacobian_.columns(); }
  [[nodiscard]] bool is_spent() const { return trials_ >= kTrialsPerUnknown * unknowns_.size(); }

  [[nodiscard]] Vector bounded(Vector point) const {
    for (std::size_t j = 0; j < point.size(); ++j)
      point[j] = std::clamp(point[j], unknowns_[j].low, unknowns_[j].high);
    return point;
  }
  [[nodiscard]] Vector moved(const Vector& move, double factor = 1) const {
    return bounded(sum_of(point_, move, factor));
  }

  [[nodiscard]] Vector residuals_at(const Vector& point) const {
    const bool is_finite = std::ranges::all_of(point, [](double x) { return std::isfinite(x); });
    return is_finite ? residuals_({point})[0] : Vector();
  }

  /// Goes there if the norm of the residuals is lower by `margin`, and returns that norm.
  double visit(const Vector& point, double margin = 0) {
    latest_ = residuals_at(point);
    const double size = latest_.empty() ? HUGE_VAL : norm(latest_);
    has_varied_ = has_varied_ || (!values_.empty() && !latest_.empty() && latest_ != values_);
    if (size < size_ - margin) {
      point_ = point;
      values_ = latest_;
      size_ = size;
    }
    return size;
  }

  /// The longest of its parts, in the steps of their columns.
  [[nodiscard]] double extent_of(const Vector& move) const {
    double extent = 0;
    for (std::size_t j = 0; j < move.size(); ++j)
      extent = std::max(extent, std::abs(move[j]) / columns()[j].step);
    return extent;
  }

  /// Of the residuals, in the linear model.
  [[nodiscard]] Vector change_by(const Vector& move) const {
    Vector change(values_.size());
    for (std::size_t j = 0; j < move.size(); ++j)
      change = sum_of(std::move(change), columns()[j].slopes, move[j]);
    return change;
  }

  /// The share of the sum of squares that a change takes away.
  [[nodiscard]] double gain_of(const Vector& change) const {
    const Vector relative = sum_of(Vector(change.size()), change, 1 / size_);
    return -2 * dot(relative, values_) / size_ - dot(relative, relative);
  }

  /// Whether it takes a move of more than a tenth of a standard error.
  [[nodiscard]] bool is_significant(double gain) const {
    return gain * static_cast<double>(values_.size()) > 0.01;
  }

  [[nodiscard]] bool leaves_bounds(std::size_t j, double way) const {
    return (point_[j] == unknowns_[j].low && way < 0) || (point_[j] == unknowns_[j].high && way > 0);
  }

  /// The largest norm that each column has had, or 0 for an unknown that cannot move. A weak column would let
  /// its unknown go far beyond where it holds, so the column's curvature sets a floor.
  Vector renew_scales() {
    Vector scales(point_.size());
    for (std::size_t j = 0; j < scales.size(); ++j) {
      const Column& column = columns()[j];
      peaks_[j] = std::max(peaks_[j], column.size);
      if (column.size > 0 && !leaves_bounds(j, -dot(column.slopes, values_)))
        scales[j] = std::max(peaks_[j], size_ / column.length());
    }
    return scales;
  }

  /// The step within the trust region. Unknowns that it would take past their bounds are put on them, and it
  /// is found again for the others.
  [[nodiscard]] Vector bounded_step(TrustRegion& region, Vector scales) const {
    Vector move = region.step(values_, radius_);
    Vector fixed(move.size());
    Vector rest = values_;
    for (;;) {
      const Vector target = moved(move);
      bool is_cut = false;
      for (std::size_t j = 0; j < move.size(); ++j) {
        if (scales[j] == 0 || target[j] == point_[j] + move[j]) continue;
        is_cut = true;
        scales[j] = 0;
        fixed[j] = move[j];
        rest = sum_of(std::move(rest), columns()[j].slopes, target[j] - point_[j]);
      }
      if (!is_cut) return move;
      move = norm(scales) > 0 ? sum_of(TrustRegion(columns(), scales).step(rest, radius_), fixed) : fixed;
    }
  }

  struct Attempt {
    double extent = 0;
    double length = 0;     ///< In the region's scales
    double expected = 0;   ///< The gain in the linear model
    double agreement = 0;  ///< The true gain over that
    bool has_moved = false;
  };

  /// Tries one step. If curvature spoils it, what the linear model missed gives a correction of second order,
  /// which bends the step along a narrow valley as Transtrum's geodesic acceleration does.
  Attempt attempt(TrustRegion& region, const Vector& scales, double margin) {
    const Vector origin = point_;
    const Vector target = moved(bounded_step(region, scales));
    const Vector move = sum_of(target, origin, -1);
    const Vector change = change_by(move);
    Attempt result{extent_of(move), scaled_norm(move, scales), gain_of(change), -HUGE_VAL};
    if (!(result.expected > 0)) return result;
    const Vector forecast = sum_of(change, values_);
    const auto agreement_at = [&, before = size_](const Vector& point) {
      return (1 - std::pow(visit(point, margin) / before, 2)) / result.expected;
    };
    result.agreement = agreement_at(target);
    if (result.agreement < 0.75 && !latest_.empty() && margin == 0) {
      const Vector correction = region.correction(sum_of(latest_, forecast, -1));
      if (scaled_norm(correction, scales) < result.length / 4)
        result.agreement = std::max(result.agreement, agreement_at(bounded(sum_of(target, correction))));
    }
    result.has_moved = point_ != origin;
    return result;
  }

  void widen_after(const Attempt& step) {
    if (step.agreement > 0.75) radius_ = std::max(radius_, (step.agreement > 0.95 ? 4 : 2) * step.length);
  }

  /// A step takes one trial, and new slopes one for each unknown. So the old ones serve while they hold.
  void coast(TrustRegion& region, const Vector& scales, Attempt step) {
    while (std::abs(step.agreement - 1) < 0.1 && step.expected > 0.05 && size_ > 0 && !is_spent()) {
      step = attempt(region, scales, 1e-9 * size_);
      widen_after(step);
    }
  }

  /// Shrinks the region until a step gains, and returns whether one did. `promise_` gets the gain that the
  /// linear model sees in a region of any size.
  bool advance() {
    const Vector scales = renew_scales();
    promise_ = reach_ = 0;
    if (size_ == 0 || norm(scales) == 0) return false;
    TrustRegion region(columns(), scales);
    const Vector whole = region.step(values_, 1e100 * size_);
    promise_ = gain_of(change_by(whole));
    reach_ = extent_of(whole);
    // So near the minimum, the sum changes by less than its rounding, and only the slopes lead on.
    const bool is_blind = jacobian_.is_precise() && promise_ < 1e-13 && promise_ < last_promise_ / 1.2;
    while (!is_spent()) {
      const Attempt step = attempt(region, scales, is_blind ? -1e-13 * size_ : 0);
      if (!(step.agreement > 0.25) && !(is_blind && step.has_moved))
        radius_ = std::min(radius_, step.length) / (step.agreement > -1 ? 2 : 4);
      widen_after(step);
      if (step.has_moved) {
        coast(region, scales, step);
        // What is left of a step that converges so fast is far smaller than the step.
        const double rate = jacobian_.is_precise() ? std::min(1.0, std::sqrt(promise_ / last_promise_)) : 1;
        return step.extent * std::max(rate, 0.01) > 10 * kSettled || step.extent < reach_ / 2 ||
               is_significant(step.expected);
      }
      if (!(step.extent > kSettled) || reach_ < 1 || (step.extent < 1 && !jacobian_.is_precise()))
        return false;
    }
    return false;
  }

  /// Forward differences lead the way, and central ones finish.
  void descend() {
    peaks_.assign(point_.size(), 0);
    radius_ = size_ / 10;
    promise_ = 1;
    for (bool is_precise = false; !is_spent();) {
      jacobian_.renew(point_, values_, is_precise);
      last_promise_ = promise_;
      const double radius = radius_;
      const bool goes_on = advance();
      if (!goes_on && jacobian_.is_precise()) return;
      if (!goes_on) radius_ = radius;
      is_precise = is_precise || !goes_on || reach_ < 30 || promise_ < 1e-5;
    }
  }

  /// An unknown may show a slope that leads nowhere, as when it only changes a run's steps.
  void drop_idle_unknowns() {
    const double wanted = 0.01 * size_ / std::sqrt(static_cast<double>(values_.size()));
    for (std::size_t j = 0; j < point_.size(); ++j) {
      const Column& column = columns()[j];
      if (column.size == 0 || wanted < column.size * column.length()) continue;
      Vector move(point_.size());
      move[j] = wanted / column.size;
      const auto has_little_effect = [&](double side) {
        const Vector point = moved(move, side);
        const Vector values = point != point_ ? residuals_at(point) : Vector();
        return !values.empty() && distance(values, values_) < wanted / 10;
      };
      if (has_little_effect(1) || has_little_effect(-1)) jacobian_.drop(j);
    }
  }

  /// There an unknown has no slope, but an effect to both sides.
  [[nodiscard]] bool is_at_cusp(std::size_t j) const {
    Vector move(point_.size());
    move[j] = guessed_step(unknowns_[j]) / 64;
    return std::ranges::all_of(std::array{-1.0, 1.0}, [&](double side) {
      const Vector values = residuals_at(moved(move, side));
      return !values.empty() && distance(values, values_) > 0.01 * size_;
    });
  }

  void analyse() {
    drop_idle_unknowns();
    directions_ = principal_directions(columns());
    if (directions_.empty() || directions_.back().gain > 30 * least_gain(columns())) return;
    jacobian_.refine();
    directions_ = principal_directions(columns());
  }

  /// Tries ever longer moves to both sides, from `factor` times the move up to 256 times that.
  bool gains_along(const Vector& move, double factor, double margin) {
    const Vector origin = point_;
    for (int tries = 0; tries < 5 && point_ == origin; ++tries, factor *= 4) {
      visit(moved(move, factor), margin);
      if (point_ == origin) visit(moved(move, -factor), margin);
    }
    return point_ != origin;
  }

  /// Goes out along a plateau until the residuals change, and then closes in on its edge by bisection.
  bool gains_beyond_plateau(const Vector& move, double margin) {
    const Vector origin = point_;
    double flat = 0;
    double rough = HUGE_VAL;
    for (int tries = 0; tries < (std::isinf(rough) ? 10 : 24) && point_ == origin; ++tries) {
      const double factor = std::isinf(rough) ? std::max(4 * flat, 0x1p-12) : (flat + rough) / 2;
      (std::abs(visit(moved(move, factor), margin) - size_) <= margin ? flat : rough) = factor;
    }
    return point_ != origin;
  }

  /// Unknowns without a slope may gain further away, or only together, as the factors of a product at 0 do.
  bool gains_by_idle_unknowns(double margin) {
    Vector together(point_.size());
    for (std::size_t j = 0; j < point_.size(); ++j) {
      if (columns()[j].size > 0) continue;
      Vector move(point_.size());
      const double way = std::abs(point_[j] - unknowns_[j].start);
      together[j] = move[j] = way > 0 ? way : 4 * guessed_step(unknowns_[j]);
      if (gains_beyond_plateau(move, margin)) return true;
      move[j] = -move[j];
      if (gains_beyond_plateau(move, margin)) return true;
    }
    if (std::ranges::count(together, 0.0) + 1 >= std::ssize(together)) return false;
    if (gains_along(together, 0x1p-8, margin)) return true;
    double& one = *std::ranges::find_if(together, [](double part) { return part != 0; });
    one = -one;
    return gains_along(together, 0x1p-8, margin);
  }

  /// The slopes vanish at a saddle and on a plateau too. So the sum itself must rise in each direction.
  bool escapes() {
    double margin = 1e-9 * size_;
    for (const Column& column : columns())
      margin = std::max(margin, column.size * column.step * std::min(column.error, 1e-4));
    if (size_ <= margin) return false;
    if (gains_by_idle_unknowns(margin)) return true;
    const Vector origin = point_;
    for (const auto& [shares, gain] : directions_) {
      Vector move = shares;
      for (std::size_t j = 0; j < move.size(); ++j) move[j] = move[j] != 0 ? move[j] / columns()[j].size : 0;
      const double step = 1 / extent_of(move);
      if (const double enough = 0.03 * size_ / gain; enough < 1e3 * step) {
        const double factor = std::max(enough, step);
        visit(moved(move, factor) != point_ ? moved(move, factor) : moved(move, -factor), margin);
      } else {
        gains_along(move, 64 * step, margin);
      }
      if (point_ != origin) return true;
    }
    return false;
  }

  /// Whether the slopes still promise a significant gain, as they do at a kink.
  [[nodiscard]] bool has_stalled() const {
    const bool is_regular = !directions_.empty() && directions_.back().gain > least_gain(columns());
    const bool has_kink = std::ranges::any_of(columns(), [](const Column& one) { return one.bend > 0.01; });
    return (is_regular || has_kink) && reach_ > 1 && is_significant(promise_);
  }

  /// A search that needs no slopes.
  Outcome search() {
    std::vector<Unknown> unknowns(unknowns_.begin(), unknowns_.end());
    for (std::size_t j = 0; j < unknowns.size(); ++j) unknowns[j].start = point_[j];
    const auto cost = [this, unit = size_](std::span<const double> point) {
      return std::pow(visit({point.begin(), point.end()}) / unit, 2);
    };
    return minimize(cost, unknowns).outcome;
  }

  Outcome converge() {
    for (;;) {
      descend();
      analyse();
      if (is_spent()) return Outcome::OutOfTrials;
      if (escapes()) continue;
      if (!has_stalled()) return Outcome::Converged;
      const double before = size_;
      const Outcome outcome = search();
      if (size_ < before * (1 - 1e-6) && !is_spent()) continue;
      jacobian_.renew(point_, values_, true);
      analyse();
      return outcome;
    }
  }

  const Residuals& ask_;
  std::span<const Unknown> unknowns_;
  std::size_t trials_ = 0;
  Residuals residuals_ = [this](std::vector<Vector> points) {
    trials_ += points.size();
    return ask_(std::move(points));
  };
  Jacobian jacobian_;
  std::vector<Direction> directions_;

  Vector point_;
  Vector values_;
  double size_ = HUGE_VAL;  ///< The norm of the values
  Vector latest_;           ///< The residuals of the last visit
  bool has_varied_ = false;
  Vector peaks_;
  double radius_ = 0;
  // Of the latest step of Gauss and Newton.
  double promise_ = 0;
  double last_promise_ = 0;
  double reach_ = 0;  ///< Its extent
};

}  // namespace

Fit fit(const Residuals& residuals, std::span<const Unknown> unknowns) {
  return Fitter(residuals, unknowns).run();
}

}  // namespace orrery::study
