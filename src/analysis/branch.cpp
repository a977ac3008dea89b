// Walks along a branch, and locates where it folds and where modes cross the imaginary axis.

#include "analysis/branch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/continuation.hpp"
#include "analysis/steady_modes.hpp"
#include "analysis/steady_search.hpp"
#include "runtime/breakdown.hpp"

namespace orrery::analysis {
namespace {

using Kind = Branch::Kind;
using Ending = Branch::Ending;

constexpr double kStep = 0.08;
constexpr double kStepOfLargeModel = 0.25;
constexpr std::size_t kMostPoints = 20'000;
/// A branch is given up once its parameter is this many spans behind its start.
constexpr double kFurthestBack = 30;

struct Station {
  Knot knot;
  Spectrum modes;
  double share = 0;  ///< Of the step that it lies in
  Kind kind = Kind::Plain;
  double frequency = 0;

  [[nodiscard]] std::size_t growing() const { return std::ranges::count_if(modes, grows); }
};

/// The real part over the magnitude, of the oscillation that is nearest to the axis.
double least_damping(const Spectrum& modes) {
  double least = 1;
  for (const std::complex<double> mode : modes) {
    if (mode.imag() > 0 && std::abs(mode.real()) < std::abs(least * mode))
      least = mode.real() / std::abs(mode);
  }
  return least;
}

std::complex<double> nearest(const Spectrum& modes, std::complex<double> place) {
  return modes.empty() ? place
                       : std::ranges::min(modes, {}, [&](auto mode) { return std::abs(mode - place); });
}

class Follower {
 public:
  Follower(Balance& balance, const Vector& root, double goal)
      : balance_(balance), path_(balance, balance.model(), root, goal), start_(path_.knot()), goal_(goal) {}

  Branch run() {
    Station last = station(start_);
    record(last, last.growing() == 0);
    double longest = HUGE_VAL;
    while (true) {
      if (branch_.points.size() >= kMostPoints ||
          !path_.step(std::min(longest, has_all_modes(balance_) ? kStep : kStepOfLargeModel)))
        return finished(Ending::Ends);
      Station next = station(path_.knot());
      const bool closes = has_closed(last.knot, next.knot);
      if (closes) next = station(start_);
      if (pass(last, next)) return finished(Ending::Arrived);
      if (closes) return finished(Ending::Closes);
      if (headway(next.knot) < -kFurthestBack || has_escaped(next.knot))
        return finished(heads_on(next.knot) ? Ending::Escapes : Ending::TurnsBack);
      // A mode that dips across the axis and back is seen if no step overshoots its way there.
      const double damping = least_damping(next.modes);
      const double steps_left = damping / (least_damping(last.modes) - damping);
      longest = steps_left > 0 && std::abs(damping) > 1e-9
                    ? std::max(1.2 * steps_left * path_.last_length(), 1e-3)
                    : HUGE_VAL;
      last = std::move(next);
    }
  }

  [[nodiscard]] const Vector& end() const { return end_; }

 private:
  Station station(const Knot& knot) { return {knot, modes_at(balance_, knot.y)}; }
  /// 0 at the start, and 1 at the goal.
  [[nodiscard]] double headway(const Knot& knot) const {
    return (knot.parameter() - start_.parameter()) / (goal_ - start_.parameter());
  }
  [[nodiscard]] bool heads_on(const Knot& knot) const {
    return (knot.advance() > 0) == (goal_ > start_.parameter());
  }

  [[nodiscard]] bool has_closed(const Knot& a, const Knot& b) const {
    return branch_.points.size() > 3 && headway(a) < 0 && headway(b) >= 0 &&
           path_.length_of(a.y - start_.y) + path_.length_of(b.y - start_.y) <
               1.2 * path_.length_of(b.y - a.y);
  }

  /// Whether the states have risen by half while the parameter has all but stood still.
  bool has_escaped(const Knot& knot) {
    const double size = knot.y.head(balance_.states()).lpNorm<Eigen::Infinity>();
    excursion_ = std::max(excursion_, std::abs(knot.parameter() - start_.parameter()));
    if (!(size > 1.5 * milestone_.second)) return false;
    const auto [parameter, earlier_size] = std::exchange(milestone_, {knot.parameter(), size});
    const double least = heads_on(knot) ? 1e-13 * std::max(std::abs(parameter),
                                                           std::min(excursion_, std::abs(goal_ - parameter)))
                                        : 1e-7 * excursion_;
    return earlier_size > 0 && std::abs(knot.parameter() - parameter) <= least;
  }

  /// Where `test` changes its sign within a step, by the Illinois form of regula falsi.
  template <class Test>
  Station locate(const Station& first, const Station& last, Station a, Station b, bool needs_modes,
                 Test test) {
    double at_a = test(a);
    double at_b = test(b);
    const double negligible = 1e-13 * std::max(std::abs(at_a), std::abs(at_b));
    for (int i = 0; i < 60 && at_a * at_b < 0 && !path_.has_turned_corner(); ++i) {
      const double share = (a.share * at_b - b.share * at_a) / (at_b - at_a);
      const Knot knot = path_.between(first.knot, last.knot, share);
      Station middle = needs_modes ? station(knot) : Station{knot};
      middle.share = share;
      const double value = test(middle);
      if (std::abs(value) <= negligible || std::abs(share - b.share) < 1e-11) return middle;
      if (value * at_b < 0) {
        a = std::move(b);
        at_a = at_b;
      } else {
        at_a /= 2;
      }
      b = std::move(middle);
      at_b = value;
    }
    return path_.has_turned_corner() || std::abs(test(a)) <= std::abs(test(b)) ? a : b;
  }

  /// Halves a step, keeping the part in which the k-th mode from the right changes sides, until it is plain
  /// which mode that is on the side where it decays.
  std::pair<Station, Station> bracket(const Station& first, const Station& last, std::size_t k) {
    constexpr int kFewestHalvings = 3;
    constexpr int kMostHalvings = 40;
    auto [growing, decaying] = first.growing() > k ? std::pair(first, last) : std::pair(last, first);
    for (int i = 0; i < kMostHalvings && !path_.has_turned_corner(); ++i) {
      const std::complex<double> partner = nearest(decaying.modes, growing.modes[k]);
      const bool is_plain =
          !grows(partner) && nearest(growing.modes, partner).real() == growing.modes[k].real();
      if (i >= kFewestHalvings && is_plain) break;
      const double share = std::midpoint(growing.share, decaying.share);
      Station middle = station(path_.between(first.knot, last.knot, share));
      middle.share = share;
      (middle.growing() > k ? growing : decaying) = std::move(middle);
    }
    return {growing, decaying};
  }

  void add_crossings(const Station& a, const Station& b, bool has_fold, std::vector<Station>& found) {
    const auto [fewest, most] = std::minmax({a.growing(), b.growing()});
    if (has_fold && most - fewest == 1) return;
    for (std::size_t k = fewest; k < most; ++k) {
      const auto [growing, decaying] = bracket(a, b, k);
      const std::complex<double> grown = growing.modes[k];
      const std::complex<double> middle = (grown + nearest(decaying.modes, grown)) / 2.0;
      const auto mode_at = [&](const Station& at) { return nearest(at.modes, middle); };
      Station at =
          locate(a, b, growing, decaying, true, [&](const Station& trial) { return mode_at(trial).real(); });
      const double negligible = 1e-4 * (a.growing() > k ? a : b).modes[k].real() + 1e-5 * std::abs(grown);
      at.frequency = std::abs(mode_at(at).imag());
      // A mode that jumps across the axis, at a corner, starts no small oscillation.
      if (std::abs(mode_at(at).real()) > negligible) {
        at.kind = Kind::Plain;
      } else if (balance_.model().count(State::Kind::Held) > 0 && at.frequency == std::numbers::pi) {
        at.kind = Kind::Doubling;
      } else if (at.frequency > negligible) {
        at.kind = Kind::Hopf;
        ++k;
      } else {
        if (std::exchange(has_fold, false)) continue;
        at.kind = Kind::Crossing;
      }
      found.push_back(std::move(at));
    }
  }

  /// Records a step and what lies within it. True if the goal does.
  bool pass(Station a, Station b) {
    a.share = 0;
    b.share = 1;
    std::vector<Station> stops;
    const bool turns = a.knot.advance() * b.knot.advance() < 0;
    if (turns) {
      stops.push_back(locate(a, b, a, b, false, [](const Station& at) { return at.knot.advance(); }));
      // The side branch of a pitchfork turns too, but no mode changes sides there.
      const bool is_pitchfork =
          has_all_modes(balance_) && a.growing() == b.growing() && !path_.has_turned_corner();
      stops.back().kind = is_pitchfork ? Kind::Crossing : Kind::Fold;
    }
    add_crossings(a, b, turns, stops);
    stops.push_back(b);
    std::ranges::stable_sort(stops, {}, &Station::share);
    const Station* before = &a;
    for (const Station& stop : stops) {
      const bool is_stable = (before == &a && stops.size() > 1 ? a : b).growing() == 0 &&
                             (before == &a || &stop == &stops.back());
      if (headway(stop.knot) >= 1) {
        Station at =
            locate(a, b, *before, stop, false, [&](const Station& trial) { return headway(trial.knot) - 1; });
        at.knot.y[balance_.states()] = goal_;
        record({path_.at_parameter(at.knot).value_or(at.knot)}, is_stable);
        return true;
      }
      record(stop, is_stable);
      before = &stop;
    }
    return false;
  }

  void record(const Station& at, bool is_stable) {
    end_ = balance_.limited(at.knot.y);
    branch_.points.push_back(
        {at.knot.parameter(), {end_.begin(), end_.end() - 1}, is_stable, at.kind, at.frequency});
  }

  /// A tail that leads away for good would dwarf the rest of the picture.
  void drop_tail() {
    std::vector<Branch::Point>& points = branch_.points;
    const auto special =
        std::find_if(points.rbegin(), points.rend(), [](const auto& p) { return p.kind != Kind::Plain; });
    const auto first = special == points.rend() ? points.begin() + std::ssize(points) / 3 : special.base();
    const auto size_of = [](const Branch::Point& point) {
      return Vector::Map(point.states.data(), std::ssize(point.states)).lpNorm<Eigen::Infinity>();
    };
    double largest = 0;
    double rearmost = start_.parameter();
    const double forwards = goal_ > start_.parameter() ? 1 : -1;
    for (const Branch::Point& point : std::ranges::subrange(points.begin(), first)) {
      largest = std::max(largest, size_of(point));
      if (forwards * (point.parameter - rearmost) < 0) rearmost = point.parameter;
    }
    const auto is_far = [&](const Branch::Point& point) {
      return size_of(point) > 8 * largest || forwards * (point.parameter - rearmost) < 0;
    };
    const auto far = std::find_if(first, points.end(), is_far);
    if (far != points.end()) points.erase(far + 1, points.end());
  }

  Branch finished(Ending ending) {
    if (ending == Ending::Ends && !heads_on(path_.knot())) ending = Ending::TurnsBack;
    branch_.ending = ending;
    if (ending == Ending::TurnsBack) drop_tail();
    return std::move(branch_);
  }

  Balance& balance_;
  Continuation path_;
  const Knot start_;
  double goal_;
  double excursion_ = 0;
  std::pair<double, double> milestone_;  ///< The parameter and the largest state, when that had last risen so
  Vector end_;
  Branch branch_;
};

}  // namespace

Branch follow_branch(const Subject& subject, double goal) {
  Linearisation model(subject, Loop::Closed, Sums::Apart);
  require_states(model);
  require_parameters(model, "followed");
  const std::size_t states = model.states().size();
  const std::string parameter = model.name_of(states);
  if (!has_modes(model)) {
    throw syntax::Error(
        subject.where,
        fmt::format("`follow` cannot judge the stability of a loop through '{}', which is held",
                    model.name_of(model.count(State::Kind::Integrated))),
        "put a continuous controller in its place, or call `steady` and `stability` in a loop");
  }
  if (!std::isfinite(goal) || goal == model.present().tail(1)[0])
    throw syntax::Error(subject.where, fmt::format("{} cannot be followed from {:g} to {:g}", parameter,
                                                   model.present().tail(1)[0], goal));
  model.require_finite(model.present());
  Balance balance(model);
  const Rest rest = find_rest(balance);
  if (!rest.is_root || !balance.is_isolated(rest.point)) {
    throw runtime::Breakdown(subject.where, "the steady state at the start is not on one branch",
                             "it is one of a continuum, or rests on a switch; start at another value");
  }
  Vector nearby = balance.generic_point(rest.point, 0);
  nearby.tail(1) = rest.point.tail(1);
  const auto is_singular = [&](const Vector& point) {
    return left_null_space(balance.jacobian(point).leftCols(balance.states())).rows() > 0;
  };
  if (is_singular(rest.point) && is_singular(nearby)) {
    throw runtime::Breakdown(
        subject.where,
        fmt::format("the model conserves a total that depends on {}, so there is no one branch", parameter),
        "if it holds only at the start, start a little further on; if it has a volume in it, make amounts "
        "the states");
  }
  Follower follower(balance, rest.point, goal);
  Branch branch = follower.run();
  branch.parameter = parameter;
  for (std::size_t i = 0; i < states - model.count(State::Kind::Delayed); ++i)
    branch.states.push_back(model.name_of(i));
  for (Branch::Point& point : branch.points) point.states.resize(branch.states.size());
  branch.has_all_modes = has_all_modes(balance);
  if (branch.ending == Ending::Arrived) model.store(follower.end());
  return branch;
}

}  // namespace orrery::analysis
