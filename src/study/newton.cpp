#include "study/newton.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "study/scales.hpp"

namespace orrery::study {
namespace {

// Lengths are in units of the axes, which begin as the steps.
/// Rounds take these in turn. A kink or noise shows as a curvature that depends on the spacing.
constexpr std::array kSpacings = {2e-3, 5e-4};
constexpr double kSettled = 2e-4;
constexpr double kLongestMove = 10;
constexpr double kAgreement = 0.03;
constexpr int kMostRounds = 12;
/// Of curvatures. The error of a coupling, next to the softer axis, is the spacing times the root of this.
constexpr double kImbalance = 1e4;
/// In grains: an axis of this length still has some dozens in a spacing.
constexpr double kShortestAxis = 0x1p17;

Vector moved(Vector from, double distance, const Vector& direction) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] += distance * direction[i];
  return from;
}

double length_of(const Vector& x) {
  return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
}

/// A quadratic model of the cost, along axes that do not interact. Unknowns on a bound stay there.
class Bowl {
 public:
  Bowl(const Cost& cost, std::span<const Unknown> unknowns, Vector start, std::span<const double> steps)
      : cost_(cost), unknowns_(unknowns), steps_(steps), centre_(std::move(start)), level_(cost(centre_)) {
    for (std::size_t i = 0; i < centre_.size(); ++i) {
      Vector direction = origin_;
      direction[i] = centre_[i] == unknowns[i].high ? -1 : 1;
      if (centre_[i] == unknowns[i].low || centre_[i] == unknowns[i].high) {
        inward_.push_back(std::move(direction));
      } else {
        axes_.push_back({std::move(direction)});
      }
    }
  }

  /// The steps come from far away. Along one that is too long here, a parabola hides both the finer shape of
  /// the cost and the slopes of other axes. So the end counts only on axes that suit it.
  bool settle() {
    while (converge()) {
      if (is_lost_in_rounding()) return true;
      double suitable = 100 * std::abs(level_);
      for (const Axis& axis : axes_) suitable = std::min(suitable, axis.curvature);
      const auto suits = [&](const Axis& axis) { return axis.curvature <= kImbalance * suitable; };
      if (std::ranges::all_of(axes_, suits)) return true;
      if (!shorten_axes(suitable)) break;
    }
    return false;
  }

 private:
  struct Axis {
    Vector direction;
    double length = 1;  ///< Of the direction
    double slope = 0;
    double curvature = 0;
    double rise = 0;  ///< One spacing ahead
  };

  bool converge() {
    double last_move = HUGE_VAL;
    for (int round = 0; round < kMostRounds; ++round) {
      const double spacing = kSpacings[round % kSpacings.size()];
      const bool is_confirmed = measure_axes(spacing);
      if (!std::ranges::all_of(axes_, [](const Axis& axis) { return axis.curvature > 0; })) return false;
      // Only a move or new axes excuse a change of curvature.
      if (!is_confirmed && round > 1 && last_move < spacing) return false;
      if (!is_confirmed) separate_axes(spacing);
      Vector move = origin_;
      last_move = 0;
      for (const Axis& axis : axes_) {
        move = moved(move, -axis.slope / axis.curvature, axis.direction);
        last_move = std::hypot(last_move, axis.slope / axis.curvature);
      }
      if (!advance(move) && last_move > kSettled) return false;
      if (is_confirmed && last_move < kSettled) return is_held_by_bounds() && is_wide();
    }
    return false;
  }

  /// The share of an axis that is lost in the rounding of the unknowns.
  [[nodiscard]] double grain(const Axis& axis) const {
    double sum = 0;
    for (std::size_t i = 0; i < centre_.size(); ++i)
      sum += std::abs(axis.direction[i]) * least_step(std::abs(centre_[i]) / steps_[i] + 1);
    return sum / (axis.length * axis.length);
  }

  /// Whether the cost is 0, as nearly as the unknowns can tell.
  [[nodiscard]] bool is_lost_in_rounding() const {
    return std::ranges::any_of(axes_, [this](const Axis& axis) {
      return std::abs(level_) <= axis.curvature * std::pow(grain(axis), 2);
    });
  }

  /// To that curvature, as far as rounding allows. Returns whether any is much shorter.
  bool shorten_axes(double curvature) {
    bool is_any_shorter = false;
    for (Axis& axis : axes_) {
      const double share = std::max(std::sqrt(curvature / axis.curvature), kShortestAxis * grain(axis));
      if (share > 0.25) continue;
      axis = {.direction = moved(origin_, share, axis.direction), .length = share * axis.length};
      is_any_shorter = true;
    }
    return is_any_shorter;
  }

  [[nodiscard]] Vector point_at(const Vector& offset) const {
    Vector point = centre_;
    for (std::size_t i = 0; i < point.size(); ++i) point[i] += offset[i] * steps_[i];
    return point;
  }

  /// NaN, which fails every test, if the point is out of bounds or has no cost.
  [[nodiscard]] double cost_at(const Vector& offset) const {
    const Vector point = point_at(offset);
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (!(point[i] >= unknowns_[i].low && point[i] <= unknowns_[i].high)) return NAN;
    }
    const double cost = cost_(point);
    return std::isfinite(cost) ? cost : NAN;
  }

  [[nodiscard]] double rise(double distance, const Vector& direction) const {
    return cost_at(moved(origin_, distance, direction)) - level_;
  }

  /// Whether every curvature is as expected.
  bool measure_axes(double spacing) {
    bool is_confirmed = true;
    for (Axis& axis : axes_) {
      axis.rise = rise(spacing, axis.direction);
      const double behind = rise(-spacing, axis.direction);
      const double curvature = (axis.rise + behind) / (spacing * spacing);
      is_confirmed = is_confirmed && std::abs(curvature - axis.curvature) < kAgreement * curvature;
      axis.slope = (axis.rise - behind) / (2 * spacing);
      axis.curvature = curvature;
    }
    return is_confirmed;
  }

  /// Measures how the axes interact, and eliminates that. The later ones come to lie along any valley.
  void separate_axes(double spacing) {
    std::vector<Vector> coupling(axes_.size());
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      for (std::size_t k = 0; k < i; ++k) {
        const double both = rise(spacing, moved(axes_[i].direction, 1, axes_[k].direction));
        coupling[i].push_back((both - axes_[i].rise - axes_[k].rise) / (spacing * spacing));
      }
    }
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      Axis& pivot = axes_[k];
      // A shallow valley is lost in the errors of the differences, until the next round looks along it.
      pivot.curvature = std::abs(pivot.curvature);
      for (std::size_t i = k + 1; i < axes_.size(); ++i) {
        const double share = coupling[i][k] / pivot.curvature;
        axes_[i].direction = moved(axes_[i].direction, -share, pivot.direction);
        axes_[i].slope -= share * pivot.slope;
        axes_[i].curvature -= share * coupling[i][k];
        for (std::size_t j = k + 1; j < i; ++j) coupling[i][j] -= share * coupling[j][k];
      }
      const double growth = length_of(pivot.direction) / pivot.length;
      pivot.direction = moved(origin_, 1 / growth, pivot.direction);
      pivot.slope /= growth;
      pivot.curvature /= growth * growth;
    }
  }

  /// Takes as much of `move` as lowers the cost.
  bool advance(const Vector& move) {
    const double length = length_of(move);
    const double longest = std::min(1.0, kLongestMove / length);
    for (const double share : {longest, longest / 4}) {
      const Vector offset = moved(origin_, share, move);
      if (const double cost = cost_at(offset); cost < level_) {
        centre_ = point_at(offset);
        level_ = cost;
        return true;
      }
      if (length < kSettled) break;
    }
    return false;
  }

  /// The cost must rise away from each bound, and from all at once, which it need not at a kink.
  [[nodiscard]] bool is_held_by_bounds() const {
    Vector diagonal = origin_;
    double total = 0;
    for (const Vector& direction : inward_) {
      const double own = rise(kSettled, direction);
      if (!(own > 0 && rise(1, direction) > own)) return false;
      total += own;
      diagonal = moved(diagonal, 1, direction);
    }
    return inward_.size() < 2 || rise(kSettled, diagonal) > (1 - kAgreement) * total;
  }

  /// A ripple is smooth too, but does not go on rising for a whole step. Nor is a step of any use for
  /// differences if the cost then rises far faster than the parabola.
  [[nodiscard]] bool is_wide() const {
    return std::ranges::all_of(axes_, [this](const Axis& axis) {
      const double ahead = rise(1, axis.direction);
      const double behind = rise(-1, axis.direction);
      return std::fmin(ahead, behind) > axis.curvature / 4 && std::fmax(ahead, behind) < 2 * axis.curvature;
    });
  }

  const Cost& cost_;
  std::span<const Unknown> unknowns_;
  std::span<const double> steps_;
  Vector centre_;
  double level_;  ///< The cost at the centre
  Vector origin_ = Vector(centre_.size());
  std::vector<Axis> axes_;
  std::vector<Vector> inward_;  ///< From each bound that the centre lies on
};

}  // namespace

bool settles_smoothly(const Cost& cost, std::span<const Unknown> unknowns, std::vector<double> start,
                      std::span<const double> steps) {
  return Bowl(cost, unknowns, std::move(start), steps).settle();
}

}  // namespace orrery::study
