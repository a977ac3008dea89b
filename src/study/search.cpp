#include "study/search.hpp"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>

#include "study/newton.hpp"

namespace orrery::study {
namespace {

constexpr std::size_t kTrialsPerUnknown = 2000;
constexpr double kRunaway = 1e30;
constexpr double kRough = 1e-2;  // Of a step: near enough for Newton's method

/// A step that should change the cost clearly.
double first_step(const Unknown& unknown) {
  const double width = unknown.high - unknown.low;
  const double size = std::abs(unknown.start) / 4;
  if (std::isfinite(width)) return std::clamp(size, width / 20, width / 4);
  return size > 0 ? size : 1;
}

}  // namespace

/// One descent. NLopt sees each free unknown in units of its step, so that sizes do not matter.
struct Search::Round {
  static double objective(unsigned count, const double* scaled, double* /*gradient*/, void* self) {
    Round& round = *static_cast<Round*>(self);
    Search& search = round.search;
    for (std::size_t i = 0; i < count; ++i) {
      const Unknown& unknown = search.unknowns_[i];
      round.point[i] = std::clamp(round.origin[i] + scaled[i] * round.steps[i], unknown.low, unknown.high);
      // Rounding must not keep a point off the bound that it has reached.
      if (scaled[i] <= round.low[i]) round.point[i] = unknown.low;
      if (scaled[i] >= round.high[i]) round.point[i] = unknown.high;
    }
    const std::optional<double> cost = search.ask(round.point);
    // A quadratic model cannot take in an infinite cost.
    const bool is_usable = cost && (std::isfinite(*cost) || !round.fits_model);
    if (!is_usable) nlopt_force_stop(round.optimizer.get());
    return is_usable ? *cost : 0;
  }

  Search& search;
  std::span<const double> steps;
  bool fits_model;
  std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimizer;
  std::vector<double> origin = search.best_;
  std::vector<double> point = origin;
  std::vector<double> low = origin;
  std::vector<double> high = origin;
};

Search::Search(std::vector<Unknown> unknowns) : unknowns_(std::move(unknowns)) {
  for (Unknown& unknown : unknowns_) {
    unknown.start = std::clamp(unknown.start, unknown.low, unknown.high);
    best_.push_back(unknown.start);
  }
  point_ = best_;
  worker_ = std::thread([this] {
    try {
      status_ = explore();
    } catch (...) {
      failure_ = std::current_exception();
      status_ = Status::Undefined;
    }
    std::ranges::copy(best_, point_.begin());
    hand_over(true);
  });
  await(true);
}

Search::~Search() {
  if (status_ == Status::Searching) {
    abandoned_ = true;
    hand_over(false);
  }
  worker_.join();
}

void Search::report(double cost) {
  if (status_ == Status::Searching) {
    cost_ = std::isfinite(cost) ? cost : std::numeric_limits<double>::infinity();
    hand_over(false);
    await(true);
  }
  if (failure_) std::rethrow_exception(failure_);
}

bool Search::confirms(double cost) const {
  return std::abs(cost - least_) <= 1e-3 * (greatest_ - least_) + 1e-9 * std::abs(least_);
}

void Search::hand_over(bool to_owner) {
  const std::scoped_lock lock(mutex_);
  owners_turn_ = to_owner;
  turn_changed_.notify_one();
}

void Search::await(bool as_owner) {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return owners_turn_ == as_owner; });
}

Search::Status Search::interruption() const {
  for (std::size_t i = 0; i < best_.size(); ++i) {
    if (std::abs(best_[i]) > kRunaway * std::max(1.0, std::abs(unknowns_[i].start))) return Status::Unbounded;
  }
  const bool is_spent = abandoned_ || trials_ >= kTrialsPerUnknown * unknowns_.size();
  return is_spent ? Status::OutOfTrials : Status::Searching;
}

std::optional<double> Search::ask(std::span<const double> point) {
  if (interruption() != Status::Searching ||
      !std::ranges::all_of(point, [](double x) { return std::isfinite(x); })) {
    return std::nullopt;
  }
  if (trials_ > 0 && std::ranges::equal(point, best_)) return least_;
  std::ranges::copy(point, point_.begin());
  hand_over(true);
  await(false);
  if (abandoned_) return std::nullopt;
  ++trials_;
  if (cost_ < least_) std::ranges::copy(point, best_.begin());
  least_ = std::min(least_, cost_);
  if (std::isfinite(cost_)) greatest_ = std::max(greatest_, cost_);
  return cost_;
}

void Search::descend(int algorithm, std::span<const double> steps, double precision) {
  Round round{*this,
              steps,
              algorithm == NLOPT_LN_BOBYQA,
              {nlopt_create(static_cast<nlopt_algorithm>(algorithm), steps.size()), nlopt_destroy}};
  nlopt_opt optimizer = round.optimizer.get();
  if (optimizer == nullptr) throw std::bad_alloc();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto scaled = [&](double bound) { return steps[i] > 0 ? (bound - best_[i]) / steps[i] : 0; };
    round.low[i] = scaled(unknowns_[i].low);
    round.high[i] = scaled(unknowns_[i].high);
  }
  nlopt_set_lower_bounds(optimizer, round.low.data());
  nlopt_set_upper_bounds(optimizer, round.high.data());
  nlopt_set_initial_step1(optimizer, 1);
  nlopt_set_xtol_abs1(optimizer, precision);
  nlopt_set_maxeval(optimizer, static_cast<int>(kTrialsPerUnknown * steps.size() / 8));
  nlopt_set_min_objective(optimizer, Round::objective, &round);
  std::vector<double> scaled(steps.size());
  double cost = 0;
  if (nlopt_optimize(optimizer, scaled.data(), &cost) == NLOPT_OUT_OF_MEMORY) throw std::bad_alloc();
}

/// Where the start has no finite cost, no slope leads away from it. This looks ever further along each axis
/// and the diagonal.
void Search::find_footing(std::span<const double> steps) {
  constexpr int kDoublings = 12;
  const std::vector<double> start = best_;
  for (int doubling = 0; doubling < kDoublings; ++doubling) {
    for (std::size_t axis = 0; axis < steps.size() + (steps.size() > 1 ? 1 : 0); ++axis) {
      for (const double sign : {-1.0, 1.0}) {
        if (std::isfinite(least_)) return;
        std::vector<double> point = start;
        for (std::size_t i = 0; i < steps.size(); ++i) {
          if (i != axis && axis != steps.size()) continue;
          point[i] = std::clamp(start[i] + sign * std::ldexp(steps[i], doubling), unknowns_[i].low,
                                unknowns_[i].high);
        }
        ask(point);
      }
    }
  }
}

/// Steps that suit the size of the best point.
std::vector<double> Search::local_steps() const {
  std::vector<double> steps;
  for (std::size_t i = 0; i < best_.size(); ++i) {
    const double size = std::max(std::abs(best_[i]) / 10, first_step(unknowns_[i]) / 100);
    steps.push_back(std::min(size, (unknowns_[i].high - unknowns_[i].low) / 4));
  }
  return steps;
}

bool Search::settle() {
  const auto cost = [this](std::span<const double> point) { return ask(point).value_or(NAN); };
  return settles_smoothly(cost, unknowns_, best_, local_steps());
}

/// BOBYQA's quadratic model nears a smooth minimum in few trials, and Newton's method finishes and proves it.
/// BOBYQA stalls at a kink or on a bad scale, where the proof fails. A simplex then tests the result, and the
/// search goes on for as long as that finds a better point elsewhere.
Search::Status Search::explore() {
  std::vector<double> steps;
  std::ranges::transform(unknowns_, std::back_inserter(steps), first_step);
  ask(std::vector(best_));
  find_footing(steps);
  if (!std::isfinite(least_)) return Status::Undefined;
  descend(NLOPT_LN_BOBYQA, steps, kRough);
  if (settle()) return Status::Converged;
  steps = local_steps();
  while (interruption() == Status::Searching) {
    descend(NLOPT_LN_BOBYQA, steps, 1e-6);
    if (settle()) return Status::Converged;
    const std::vector<double> candidate = best_;
    const double cost = least_;
    steps = local_steps();
    descend(NLOPT_LN_NELDERMEAD, steps, 1e-5);
    if (interruption() != Status::Searching) break;
    if (least_ == greatest_) return Status::Flat;
    bool has_moved = false;
    for (std::size_t i = 0; i < steps.size(); ++i)
      has_moved |= std::abs(best_[i] - candidate[i]) > 1e-4 * steps[i];
    if (!has_moved || cost - least_ <= 1e-10 * std::abs(least_)) return Status::Converged;
  }
  return interruption();
}

}  // namespace orrery::study
