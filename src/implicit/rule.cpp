#include "implicit/rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "implicit/method.hpp"
#include "implicit/unrolled.hpp"

namespace orrery::implicit {
namespace {

/// Up to this many states, a factorisation in every step costs less than a multistep method's extra steps.
constexpr std::size_t kMostForRosenbrock = 40;
constexpr std::size_t kMostForDenseMatrix = 1000;
/// Of Rosenbrock steps in a larger model.
constexpr double kShortestSpell = 20;
/// That BDF takes to regain its order.
constexpr double kRecoverySteps = 50;

std::unique_ptr<NewtonMatrix> make_matrix(OdeSystem& system) {
  const std::size_t size = system.size();
  if (size <= kMostForRosenbrock) return make_dense_matrix(system);
  // The solvers' own vectors are not counted as they are made. This throws now if they cannot fit.
  constexpr std::size_t kFewestVectors = 24;
  static_cast<void>(ir::Memory(kFewestVectors * size));
  passes::Sparsity sparsity(system.model(), system.tangent_slice());
  const bool is_sparse = sparsity.is_complete() && 5 * sparsity.rows.size() < size * size;
  if (!is_sparse && size <= kMostForDenseMatrix) return make_dense_matrix(system);
  return make_sparse_matrix(system, std::move(sparsity));
}

/// The Jacobian's eigenvalue of largest magnitude, roughly, by the power method.
/// It works with the Jacobian's square, because the halves of an oscillator may differ greatly in scale.
class FastestMode {
 public:
  struct Estimate {
    double rate;
    bool oscillates;
  };

  explicit FastestMode(OdeSystem& system)
      : system_(system),
        y_(system.size()),
        f_(y_),
        direction_(y_.size() + 1),
        once_(direction_),
        twice_(direction_) {}

  Estimate at(double t) {
    system_.get_states(y_.data());
    for (std::size_t i = 0; i < y_.size(); ++i) twice_[i] = irregular(i);
    for (int round = 0; round < 2; ++round) {
      const double norm = length(twice_);
      std::ranges::transform(twice_, direction_.begin(), [&](double x) { return x / norm; });
      system_.tangents(t, y_.data(), f_.data(), direction_, once_.data());
      system_.tangents(t, y_.data(), f_.data(), once_, twice_.data());
    }
    system_.rates(t, y_.data(), f_.data());
    return {std::sqrt(length(twice_)), dot(twice_, direction_) < 0};
  }

 private:
  using Vector = std::vector<double>;

  static double dot(const Vector& a, const Vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
  static double length(const Vector& a) { return std::sqrt(dot(a, a) + 1e-300); }

  OdeSystem& system_;
  Vector y_;
  Vector f_;
  Vector direction_;
  Vector once_;
  Vector twice_;
};

/// Chooses the method for each step, and decides when the explicit rule should take over again.
class Dispatcher {
 public:
  Dispatcher(model::Rule rule, integrators::Arena& arena, const engines::Settings& settings,
             engines::Totals& totals)
      : rule_(rule),
        system_(arena, settings, totals),
        matrix_(make_matrix(system_)),
        fastest_mode_(system_) {}

  void step() {
    if (system_.is_final()) return take_step();
    const engines::Stopwatch stopwatch;
    take_step();
    system_.note(stopwatch.seconds());
  }

 private:
  void take_step() {
    const bool is_restarted = std::exchange(system_.control(&integrators::Controls::restarted), 0) > 0;
    system_.rebind();
    Method& method = choose_method();
    const bool is_taken = method.step(std::exchange(last_method_, &method) != &method || is_restarted);
    system_.control(&integrators::Controls::status) =
        static_cast<double>(is_taken ? integrators::Status::Running : integrators::Status::StepTooSmall);
    if (is_taken && model::is_named(rule_)) {
      review_restarts(is_restarted || method.has_restarted());
      review_progress();
    }
    if (is_taken && system_.control(&integrators::Controls::is_stiff) > 0) review_stiffness();
  }

  /// Without an iteration, a Rosenbrock step drifts along a sliding surface that curves.
  [[nodiscard]] bool suits_rosenbrock() const {
    return system_.size() <= kMostForRosenbrock && !system_.is_sliding();
  }

  [[nodiscard]] bool is_damping() const { return system_.control(&integrators::Controls::damping_spell) > 0; }

  [[nodiscard]] bool jumps_often() const {
    return system_.control(&integrators::Controls::recovery_steps) > kRecoverySteps && !system_.is_sliding();
  }

  Method& choose_method() {
    if (model::is_named(rule_) && (suits_rosenbrock() || is_damping() || jumps_often())) {
      if (!rosenbrock_) rosenbrock_ = make_rosenbrock(system_, *matrix_);
      return *rosenbrock_;
    }
    if (!multistep_)
      multistep_ =
          make_multistep(model::is_adams(rule_) ? Multistep::Adams : Multistep::Bdf, system_, *matrix_);
    return *multistep_;
  }

  /// Its rate is per step.
  FastestMode::Estimate fastest_mode() {
    FastestMode::Estimate mode = fastest_mode_.at(system_.control(&integrators::Controls::step_finish));
    mode.rate *= std::min(system_.control(&integrators::Controls::next_step),
                          system_.control(&integrators::Controls::largest_step));
    return mode;
  }

  /// BDF starts again from order 1 after each jump. Rosenbrock steps take over while jumps come too often for
  /// it to recover, unless factors cost too much.
  void review_restarts(bool is_restarted) {
    double& recovery = system_.control(&integrators::Controls::recovery_steps);
    const bool is_soon = recovery > 0 && matrix_->is_cheap();
    recovery = is_restarted ? kRecoverySteps + (is_soon ? kShortestSpell : 0) : recovery - 1;
  }

  /// Above order 2, BDF can keep a fast and lightly damped mode ringing at the level of the tolerance, which
  /// holds its steps down for ever. Rosenbrock steps take over until that has died away, and for longer each
  /// time.
  void review_progress() {
    constexpr double kMultistepSpell = 500;
    double& steps = system_.control(&integrators::Controls::unreviewed_steps);
    double& spell = system_.control(&integrators::Controls::damping_spell);
    if (++steps < (is_damping() ? spell : kMultistepSpell)) return;
    steps = 0;
    bool is_held_down = false;
    if (!suits_rosenbrock() && matrix_->is_exact()) {
      const FastestMode::Estimate mode = fastest_mode();
      is_held_down = mode.oscillates && mode.rate < (is_damping() ? 100 : 10);
    }
    spell = is_held_down ? 2 * std::abs(spell) + kShortestSpell : -std::abs(spell);
  }

  /// A multistep method starts with short steps, so it gets longer to prove itself.
  void review_stiffness() {
    double& steps = system_.control(&integrators::Controls::is_stiff);
    if (++steps <= (last_method_ == rosenbrock_.get() ? kStepsBetweenReviews : 4 * kStepsBetweenReviews))
      return;
    steps = fastest_mode().rate < 0.5 * system_.arena().kernel().plan.tableau->stiffness_bound ? 0 : 1;
  }

  model::Rule rule_;
  OdeSystem system_;
  std::unique_ptr<NewtonMatrix> matrix_;
  FastestMode fastest_mode_;
  std::unique_ptr<Method> rosenbrock_;
  std::unique_ptr<Method> multistep_;
  Method* last_method_ = nullptr;
};

/// Leaves to the host only the steps that generated code cannot take.
class Rule : public ImplicitRule {
 public:
  Rule(model::Rule rule, integrators::Arena& arena, const engines::Settings& settings,
       engines::Totals& totals)
      : rule_(rule), arena_(arena), settings_(settings), totals_(totals) {
    if (UnrolledRosenbrock::suits(arena.kernel())) unrolled_.emplace(arena.kernel(), settings, totals);
  }

  void step() override {
    if (unrolled_ && arena_.at(arena_.kernel().model.signals.sliding) <= 0) {
      unrolled_->step(arena_, room_, 0);
      if (arena_.status() != integrators::Status::NeedsImplicitStep) return;
      arena_.at(arena_.kernel().controls.restarted) = 1;
    }
    if (!dispatcher_) dispatcher_.emplace(rule_, arena_, settings_, totals_);
    dispatcher_->step();
  }

 private:
  model::Rule rule_;
  integrators::Arena& arena_;
  const engines::Settings& settings_;
  engines::Totals& totals_;
  std::optional<UnrolledRosenbrock> unrolled_;
  UnrolledRosenbrock::Room room_;
  std::optional<Dispatcher> dispatcher_;
};

}  // namespace

std::unique_ptr<ImplicitRule> make_implicit_rule(model::Rule rule, integrators::Arena& arena,
                                                 const engines::Settings& settings, engines::Totals& totals) {
  return std::make_unique<Rule>(rule, arena, settings, totals);
}

}  // namespace orrery::implicit
