#include "study/search.hpp"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>
#include <new>

#include "study/newton.hpp"
#include "study/scales.hpp"

namespace orrery::study {
namespace {

constexpr double kRunaway = 1e30;
constexpr double kRough = 1e-2;  // Of a step: near enough for Newton's method

/// One descent. NLopt sees each unknown's distance from the origin in units of its step.
class Descent {
 public:
  Descent(const Cost& cost, std::span<const Unknown> unknowns, Vector origin, Vector steps)
      : cost_(cost), unknowns_(unknowns), origin_(std::move(origin)), steps_(std::move(steps)) {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      low_.push_back((unknowns[i].low - origin_[i]) / steps_[i]);
      high_.push_back((unknowns[i].high - origin_[i]) / steps_[i]);
    }
  }

  void run(nlopt_algorithm algorithm, double precision) {
    optimizer_.reset(nlopt_create(algorithm, steps_.size()));
    nlopt_opt optimizer = optimizer_.get();
    if (optimizer == nullptr) throw std::bad_alloc();
    nlopt_set_lower_bounds(optimizer, low_.data());
    nlopt_set_upper_bounds(optimizer, high_.data());
    nlopt_set_initial_step1(optimizer, 1);
    nlopt_set_xtol_abs1(optimizer, precision);
    nlopt_set_maxeval(optimizer, static_cast<int>(kTrialsPerUnknown * steps_.size() / 8));
    nlopt_set_min_objective(optimizer, objective, this);
    Vector scaled(steps_.size());
    double cost = 0;
    if (nlopt_optimize(optimizer, scaled.data(), &cost) == NLOPT_OUT_OF_MEMORY) throw std::bad_alloc();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] Vector point_at(const double* scaled) const {
    Vector point = origin_;
    for (std::size_t i = 0; i < point.size(); ++i) {
      const Unknown& unknown = unknowns_[i];
      point[i] = std::clamp(origin_[i] + scaled[i] * steps_[i], unknown.low, unknown.high);
      // Rounding must not keep a point off the bound that it has reached.
      if (scaled[i] <= low_[i]) point[i] = unknown.low;
      if (scaled[i] >= high_[i]) point[i] = unknown.high;
    }
    return point;
  }

  static double objective(unsigned /*count*/, const double* scaled, double* /*gradient*/, void* data) {
    Descent& self = *static_cast<Descent*>(data);
    nlopt_opt optimizer = self.optimizer_.get();
    try {
      const double cost = self.failure_ ? NAN : self.cost_(self.point_at(scaled));
      // A quadratic model cannot take in an infinite cost.
      if (std::isfinite(cost) || (std::isinf(cost) && nlopt_get_algorithm(optimizer) != NLOPT_LN_BOBYQA))
        return cost;
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    nlopt_force_stop(optimizer);
    return 0;
  }

  const Cost& cost_;
  std::span<const Unknown> unknowns_;
  Vector origin_;
  Vector steps_;
  Vector low_;
  Vector high_;
  std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimizer_{nullptr, nlopt_destroy};
  std::exception_ptr failure_;  ///< It must not pass through NLopt's C
};

class Search {
 public:
  Search(const Cost& cost, std::span<const Unknown> unknowns)
      : cost_(cost), unknowns_(unknowns), best_(find_footing(cost, unknowns)) {}

  Minimum run() {
    if (best_.outcome != Outcome::Undefined) best_.outcome = explore();
    return best_;
  }

 private:
  /// Converged, if there is no reason to stop.
  [[nodiscard]] Outcome interruption() const {
    for (std::size_t i = 0; i < unknowns_.size(); ++i) {
      if (std::abs(best_.point[i]) > kRunaway * std::max(1.0, std::abs(unknowns_[i].start)))
        return Outcome::Unbounded;
    }
    return trials_ >= kTrialsPerUnknown * unknowns_.size() ? Outcome::OutOfTrials : Outcome::Converged;
  }

  /// Infinite where there is no cost, and NaN if the search must stop.
  double evaluate(std::span<const double> point) {
    if (interruption() != Outcome::Converged ||
        !std::ranges::all_of(point, [](double x) { return std::isfinite(x); }))
      return NAN;
    if (std::ranges::equal(point, best_.point)) return best_.cost;
    ++trials_;
    const double cost = cost_(point);
    has_varied_ = has_varied_ || (std::isfinite(cost) && cost != best_.cost);
    return std::isfinite(cost) ? cost : HUGE_VAL;
  }

  double visit(std::span<const double> point) {
    const double cost = evaluate(point);
    if (cost < best_.cost) best_ = {.point = {point.begin(), point.end()}, .cost = cost};
    return cost;
  }

  /// Measuring keeps no point, since a step that is far too long may land on a plateau below the start.
  template <class Measure>
  Vector measured(Vector steps, Measure measure) {
    for (std::size_t i = 0; i < steps.size(); ++i)
      steps[i] = measure(Profile(look_, best_.point, best_.cost, i, unknowns_[i]), steps[i]);
    return steps;
  }

  Vector natural_steps(Vector guesses, double most_rise) {
    return measured(std::move(guesses),
                    [&](Profile profile, double guess) { return profile.natural_step(guess, most_rise); });
  }

  /// The first steps, or a share of the way that the search has come.
  [[nodiscard]] Vector long_steps(Vector steps) const {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Unknown& unknown = unknowns_[i];
      const double way = std::min(std::abs(best_.point[i] - unknown.start), unknown.high - unknown.low);
      steps[i] = std::max(steps[i], way) / 8;
    }
    return steps;
  }

  void descend(nlopt_algorithm algorithm, Vector steps, double precision) {
    Descent(visit_, unknowns_, best_.point, std::move(steps)).run(algorithm, precision);
  }

  /// A minimum may lie much nearer to a bound than a step is long, so those unknowns are polled.
  bool settles(const Vector& steps) {
    if (!settles_smoothly(visit_, unknowns_, best_.point, steps)) return false;
    const Vector settled = best_.point;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (settled[i] == unknowns_[i].low || settled[i] == unknowns_[i].high)
        Profile(visit_, best_.point, best_.cost, i, unknowns_[i]).poll(steps[i]);
    }
    return best_.point == settled;
  }

  /// Returns the unknowns that have no effect.
  std::vector<std::size_t> poll(const Vector& steps) {
    std::vector<std::size_t> idle;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (!Profile(visit_, best_.point, best_.cost, i, unknowns_[i]).poll(steps[i])) idle.push_back(i);
    }
    return idle;
  }

  /// Whether it is by more than rounding. A cost that tends to 0 ends at the rounding of the one at `start`.
  [[nodiscard]] bool has_gained_on(const Minimum& before, double start) const {
    bool has_moved = false;
    for (std::size_t i = 0; i < unknowns_.size(); ++i)
      has_moved = has_moved || std::abs(best_.point[i] - before.point[i]) > 4 * least_step(before.point[i]);
    return has_moved && before.cost - best_.cost > 1e-9 * std::abs(best_.cost) + 0x1p-104 * std::abs(start);
  }

  /// BOBYQA's quadratic model nears a smooth minimum in few trials, and Newton's method finishes and proves
  /// it. BOBYQA stalls at a kink or on a bad scale, where the proof fails. A simplex and a poll of each axis
  /// then test the result, and the search goes on for as long as those find a better point.
  Outcome explore() {
    const double start = best_.cost;
    Vector first;
    std::ranges::transform(unknowns_, std::back_inserter(first), guessed_step);
    first = natural_steps(first, 4 * std::abs(start));
    descend(NLOPT_LN_BOBYQA, first, kRough);
    if (settles(long_steps(first))) return Outcome::Converged;
    while (interruption() == Outcome::Converged) {
      const Vector steps = natural_steps(long_steps(first), HUGE_VAL);
      descend(NLOPT_LN_BOBYQA, steps, 1e-6);
      if (settles(steps)) return Outcome::Converged;
      const Minimum candidate = best_;
      const Vector guesses = long_steps(first);
      descend(NLOPT_LN_NELDERMEAD,
              measured(guesses, [](Profile profile, double guess) { return profile.modest_step(guess); }),
              1e-6);
      std::vector<std::size_t> idle = poll(guesses);
      if (interruption() != Outcome::Converged || has_gained_on(candidate, start)) continue;
      best_.idle = std::move(idle);
      return has_varied_ ? Outcome::Converged : Outcome::Flat;
    }
    return interruption();
  }

  const Cost& cost_;
  std::span<const Unknown> unknowns_;
  Minimum best_;
  std::size_t trials_ = 0;
  bool has_varied_ = false;
  Cost look_ = [this](std::span<const double> point) { return evaluate(point); };
  Cost visit_ = [this](std::span<const double> point) { return visit(point); };
};

}  // namespace

Minimum minimize(const Cost& cost, std::span<const Unknown> unknowns) { return Search(cost, unknowns).run(); }

}  // namespace orrery::study
