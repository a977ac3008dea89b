// Newton's method as one loop, in which each pass evaluates one trial point, so that lanes stay together.
//
// - A branch is followed by natural parameter continuation: the inputs move from those of the last solution
//   to the present ones, in strides short enough for the residuals to change linearly, and for plain Newton
//   steps to contract.
// - Otherwise steps are damped by Armijo's rule, and do not cross a point where the Jacobian is singular.
// - A search that stalls starts again further away, unless it is bound to a branch.
//
// A point is a solution if each residual is within its own rounding. No test depends on a unit.

#include "blocks/newton.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "passes/differentiate.hpp"

namespace orrery::blocks {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr double kRounding = 8 * kEpsilon;
/// An unknown that has fallen by this factor during a search is measured against that, so 0 can be reached.
constexpr double kVanished = 1e-30;
constexpr double kArmijo = 0.1;
constexpr double kContraction = 0.5;
constexpr double kShortestStride = 0x1p-16;
/// Along a stride, a residual may bend by these shares of its change and of its terms.
constexpr double kBend = 0.2;
constexpr double kSlightBend = 1e-7;
constexpr double kMostStrides = 10'000;
constexpr double kPassesPerSearch = 400;
constexpr double kMostSearches = 24;
constexpr double kLargestPolish = 1e-6;

Expr is_finite(const Expr& x) { return abs(x) < kInfinity; }

class Newton {
 public:
  Newton(const NonlinearSystem& system, LoopWriter& writer) : system_(system), w_(writer) {}

  Expr solve() {
    declare();
    w_.repeat_while = goes_on_ > 0.0;
    evaluate();
    judge();
    move();
    update();
    w_.repeat_while.reset();
    polish();
    return unsolved_ > 0.0;
  }

 private:
  struct Unknown {
    Expr x;
    Expr anchor;  ///< The start, or the solution that the continuation has reached
    Expr base;    ///< The last point that was accepted
    Expr step;    ///< From there
    Expr peak;
    Expr weight;  ///< Divides the residual of the same number

    [[nodiscard]] Expr scale() const { return fma(peak, kVanished, abs(x)); }
  };

  void declare() {
    for (const Expr& x : system_.unknowns) {
      w_.assign(x, select(is_finite(x), x, 0.0));
      unknowns_.push_back({x, w_.variable("anchor", x), w_.variable("base", x), w_.variable("step", 0.0),
                           w_.variable("peak", abs(x)), w_.variable("weight", kInfinity)});
    }
    least_ = w_.variable("least_residual", kInfinity);
    damping_ = w_.variable("damping", 1.0);
    cut_ = w_.variable("cut", 0.5);
    passes_ = w_.variable("passes", 0.0);
    searches_ = w_.variable("searches", 0.0);
    reach_ = w_.variable("reach", 0.5);
    unsolved_ = w_.variable("unsolved", 1.0);
    goes_on_ = w_.scalar("goes_on");
    w_.assign(goes_on_, 1.0);
    const std::optional<Branch>& branch = system_.branch;
    side_ = w_.variable("side", branch ? select(branch->exists, branch->orientation, 0.0) : 0.0);
    if (!branch) return;
    is_bound_ = branch->exists;
    follows_ = w_.variable("follows", indicator(is_bound_));
    reached_ = w_.variable("reached", 0.0);
    strides_ = w_.variable("strides", 0.0);
    goal_ = w_.variable("goal", 1.0);
  }

  void evaluate() {
    std::vector<Expr> scales;
    scales.reserve(unknowns_.size());
    for (const Unknown& unknown : unknowns_) scales.push_back(w_.stored(unknown.scale()));
    system_at_trial_ = system_.linearise(scales, goal_);
    const LinearSolution solution = w_.solution_of(system_at_trial_.rows);
    corrections_ = solution.unknowns;
    sign_ = sign_of(solution);
  }

  Expr sign_of(const LinearSolution& solution) {
    Expr sign = 1.0;
    for (const Expr& factor : solution.determinant)
      sign = w_.stored(sign * (indicator(factor > 0.0) - indicator(factor < 0.0)));
    return sign;
  }

  /// At the start of a stride, the residuals that were 0 should have changed as their slopes say. Otherwise
  /// Newton's method may converge, but to another branch.
  Expr bends() {
    if (!system_.branch) return Expr::truth(false);
    Expr count = 0.0;
    for (std::size_t i = 0; i < unknowns_.size(); ++i) {
      const Expr& change = system_at_trial_.rows[i].right;
      const Expr allowed = fma(system_at_trial_.rounding[i], kSlightBend, kBend * abs(change));
      count = w_.stored(count +
                        indicator(abs(fma(system_at_trial_.drift[i], reached_ - goal_, change)) > allowed));
    }
    return count > 0.0;
  }

  void judge() {
    Expr excess = 0.0;
    Expr merit = 0.0;
    Expr length = 0.0;
    Expr movable = 0.0;
    for (std::size_t j = 0; j < unknowns_.size(); ++j) {
      const Unknown& unknown = unknowns_[j];
      const Expr& bound = system_at_trial_.rounding[j];
      const Expr beyond = w_.stored(
          max(0.0, abs(system_at_trial_.rows[j].right) - select(is_finite(bound), kRounding * bound, 0.0)));
      excess = w_.stored(excess + beyond);
      merit = w_.stored(merit + beyond / unknown.weight);
      length = w_.stored(length + abs(corrections_[j]));
      const Expr resolution = kEpsilon * fma(unknown.peak, kVanished, abs(unknown.base));
      movable = w_.stored(movable + indicator(abs(unknown.step) > resolution));
    }
    const Expr follows = follows_ > 0.0;
    const Expr is_fresh = w_.flag(equal(least_, kInfinity));
    const Expr keeps_side = w_.flag(sign_ * side_ >= 0.0 && !(follows && is_fresh && bends()));
    // Far from the start, a residual of 0 without a slope is an underflow.
    const Expr is_credible = is_bound_ || equal(searches_, 0.0) || !equal(sign_, 0.0);
    arrives_ = w_.flag(equal(excess, 0.0) && keeps_side && is_credible);
    const Expr has_time = passes_ < kPassesPerSearch;
    const Expr wanted = least_ * select(follows, kContraction, fma(damping_, -kArmijo, 1.0));
    advances_ = w_.flag(!arrives_ && has_time && keeps_side && is_finite(length) && merit <= wanted);
    const Expr fails = !arrives_ && !advances_;
    retreats_ = w_.flag(fails && follows);
    backtracks_ = w_.flag(fails && !follows && has_time && !is_fresh && movable > 0.0);
    restarts_ = w_.flag(fails && !follows && !backtracks_);
    gives_up_ = w_.flag(restarts_ && (searches_ >= kMostSearches || (is_bound_ && !is_fresh)));
  }

  void move() {
    // After a damped step, the next may be four times as long.
    Expr growth = 0.0;
    for (std::size_t j = 0; j < unknowns_.size(); ++j)
      growth = w_.stored(max(4.0 * abs(unknowns_[j].step / corrections_[j]), growth));
    w_.assign(damping_, select(advances_, select(damping_ < 1.0, min(growth, 1.0), 1.0),
                               select(backtracks_, cut_ * damping_, 1.0)));
    Expr merit = 0.0;
    for (std::size_t i = 0; i < unknowns_.size(); ++i) {
      Expr size = 0.0;
      for (const auto& [j, slope] : system_at_trial_.rows[i].coefficients)
        size = w_.stored(fma(abs(slope), abs(corrections_[j]) + abs(unknowns_[j].x), size));
      const Expr& weight = unknowns_[i].weight;
      w_.assign(weight, select(advances_ && size > 0.0, size, select(backtracks_, weight, kInfinity)));
      merit = w_.stored(merit + abs(system_at_trial_.rows[i].right) / weight);
    }
    w_.assign(least_, select(advances_, merit, select(backtracks_, least_, kInfinity)));

    for (std::size_t j = 0; j < unknowns_.size(); ++j) {
      const auto& [x, anchor, base, step, peak, weight] = unknowns_[j];
      // Unequal shares part unknowns that would be singular whenever they are equal.
      const Expr turns = static_cast<double>(j) * std::numbers::phi * (searches_ + 1.0);
      const Expr share = j == 0 ? 1.0 : 1.0 + (turns - floor(turns));
      const Expr elsewhere = fma(reach_ * share, select(equal(anchor, 0.0), 1.0, abs(anchor)), anchor);
      w_.assign(base, select(advances_, x, base));
      w_.assign(peak, select(advances_, max(abs(x), peak), select(restarts_, abs(anchor), peak)));
      w_.assign(step, select(advances_, damping_ * corrections_[j], cut_ * step));
      w_.assign(x, select(arrives_, x, select(retreats_, anchor, select(restarts_, elsewhere, base + step))));
      if (system_.branch) w_.assign(anchor, select(arrives_, x, anchor));
    }
  }

  void update() {
    Expr begins = restarts_;
    w_.assign(unsolved_, indicator(!(arrives_ && equal(goal_, 1.0))));
    if (system_.branch) {
      const Expr stride = w_.stored(goal_ - reached_);
      // At a fold, or where an input jumps, damped steps take over from the last point on the branch.
      const Expr leaves = w_.flag(retreats_ && (stride <= kShortestStride || strides_ >= kMostStrides));
      w_.assign(reached_, select(arrives_, goal_, reached_));
      w_.assign(goal_, select(leaves, 1.0,
                              select(arrives_, min(fma(stride, 2.0, goal_), 1.0),
                                     select(retreats_, fma(stride, 0.5, reached_), goal_))));
      w_.assign(follows_, select(leaves, 0.0, follows_));
      begins = begins || leaves;
      w_.assign(strides_, strides_ + indicator(arrives_ || retreats_));
    }
    // With several unknowns, the way from a poor start may lead through singular points.
    const Expr is_locked = unknowns_.size() == 1 ? Expr::truth(true) : is_bound_ || equal(searches_, 0.0);
    w_.assign(side_, select(begins, 0.0, select(advances_ && is_locked, sign_, side_)));
    // Each cut is deeper than the last, so that any overshoot takes few of them.
    w_.assign(cut_, select(backtracks_, 0.5 * cut_, 0.5));
    w_.assign(passes_, select(begins || arrives_ || retreats_, 0.0, passes_ + 1.0));
    w_.assign(reach_, select(restarts_, -3.0 * reach_, reach_));
    w_.assign(searches_, select(gives_up_, kInfinity, searches_ + indicator(restarts_)));
    w_.assign_greatest(goes_on_, indicator(unsolved_ > 0.0 && is_finite(searches_)));
  }

  /// The last step is outside the iteration, so that it can be differentiated. At a multiple root it is
  /// noise, and gives only its tangent. Within an integration step nothing can stop the run, but the rule
  /// notices NaN.
  void polish() {
    w_.assign(unsolved_, select(is_finite(searches_), unsolved_, 1.0));
    Expr not_a_number = std::numeric_limits<double>::quiet_NaN();
    if (system_.note_failure) not_a_number = not_a_number + system_.note_failure(unsolved_ > 0.0);
    const LinearSolution solution = w_.solution_of(system_.linearise({}, 1.0).rows);
    if (system_.branch) w_.assign_once(system_.branch->orientation, sign_of(solution));
    Expr large = 0.0;
    for (std::size_t j = 0; j < unknowns_.size(); ++j) {
      large =
          w_.stored(large + indicator(!(abs(solution.unknowns[j]) <= kLargestPolish * unknowns_[j].scale())));
    }
    for (std::size_t j = 0; j < unknowns_.size(); ++j) {
      const Expr& last = solution.unknowns[j];
      const Expr step =
          select(is_finite(last), last - select(large > 0.0, passes::without_tangent(last), 0.0), 0.0);
      const Expr& x = unknowns_[j].x;
      w_.assign(x, select(unsolved_ > 0.0, not_a_number, x + step));
    }
  }

  const NonlinearSystem& system_;
  LoopWriter& w_;

  // What lasts from pass to pass.
  std::vector<Unknown> unknowns_;
  Expr least_;    ///< The weighted residual at the base; infinite before there is one
  Expr damping_;  ///< The share of Newton's step that is tried
  Expr cut_;
  Expr side_;  ///< The sign that the determinant must keep, or 0
  Expr passes_;
  Expr searches_;  ///< Infinite once it has given up
  Expr reach_;     ///< Of the next restart
  Expr unsolved_;
  Expr goes_on_;
  Expr is_bound_ = Expr::truth(false);
  Expr follows_ = 0.0;
  Expr strides_;
  Expr reached_;
  Expr goal_ = 1.0;

  // Of the trial point.
  Linearisation system_at_trial_;
  std::vector<Expr> corrections_;
  Expr sign_;
  Expr arrives_;
  Expr advances_;
  Expr retreats_;
  Expr backtracks_;
  Expr restarts_;
  Expr gives_up_;
};

}  // namespace

Expr solve_by_newton(const NonlinearSystem& system, LoopWriter& writer) {
  return Newton(system, writer).solve();
}

}  // namespace orrery::blocks
