#include "implicit/rule.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "implicit/method.hpp"
#include "implicit/unrolled.hpp"

namespace orrery::implicit {
namespace {

using integrators::Controls;

/// Up to this many states, a factorisation in every step costs less than a multistep method's extra steps.
constexpr std::size_t kMostForRosenbrock = 40;
constexpr std::size_t kMostForDenseMatrix = 1000;
/// Once Rosenbrock steps have taken over from BDF, they go on for at least this many.
constexpr double kShortestSpell = 20;
/// BDF takes about this many steps to regain its order after a restart.
constexpr double kRecoverySteps = 50;

std::unique_ptr<NewtonMatrix> make_matrix(OdeSystem& system) {
  if (const auto& jacobian = system.scalar_jacobian()) return make_scalar_matrix(system, *jacobian);
  const std::size_t size = system.size();
  if (size <= kMostForRosenbrock) return make_dense_matrix(system);
  // CVODE's vectors are outside ir::Memory's limit, so this throws beforehand if they would not fit.
  constexpr std::size_t kFewestVectors = 24;
  static_cast<void>(ir::Memory(kFewestVectors * size));
  passes::Sparsity sparsity(system.model(), system.tangent_slice());
  const bool is_sparse = sparsity.is_complete() && 5 * sparsity.rows.size() < size * size;
  if (!is_sparse && size <= kMostForDenseMatrix) return make_dense_matrix(system);
  return make_sparse_matrix(system, std::move(sparsity));
}

/// Chooses between Rosenbrock and multistep methods for each step on the host.
class Dispatcher {
 public:
  Dispatcher(model::Rule rule, integrators::Arena& arena, const engines::Settings& settings,
             engines::Totals& totals)
      : rule_(rule),
        system_(arena, settings, totals, model::is_named(rule)),
        matrix_(make_matrix(system_)),
        host_(system_, *matrix_),
        stiffness_(host_) {}

  bool step(const std::function<bool()>& may_go_on) {
    system_.rebind();
    if (!may_go_on || suits_rosenbrock()) return take_timed_step(), true;
    origin_.resize(system_.size());
    system_.get_states(origin_.data());
    system_.watchdog().watch(may_go_on);
    try {
      take_timed_step();
      return true;
    } catch (const Watchdog::Abandoned&) {
      take_empty_step();
      return false;
    }
  }

  [[nodiscard]] bool has_history() const { return !model::is_named(rule_) || !suits_rosenbrock(); }

 private:
  /// The kernel waits for a step, so it gets one within rounding of nothing, in which no state moves.
  void take_empty_step() {
    const double start = system_.control(&Controls::step_start);
    const double limit = system_.control(&Controls::step_limit);
    const double finish = std::min(start + 0x1p-48 * (start != 0 ? std::abs(start) : 0x1p-48 * limit), limit);
    std::vector<double> work(system_.size());
    const Controls& controls = system_.arena().kernel().controls;
    for (const integrators::Field& term : controls.polynomial) system_.set(term, work.data());
    if (!controls.destination.empty()) system_.set(controls.origin, origin_.data());
    system_.rates(finish, origin_.data(), work.data());
    system_.control(&Controls::step_finish) = finish;
    system_.control(&Controls::status) = static_cast<double>(integrators::Status::Running);
    last_method_ = nullptr;
  }

  void take_timed_step() {
    if (system_.is_final()) return take_step();
    const engines::Stopwatch stopwatch;
    take_step();
    system_.note(stopwatch.seconds());
  }

  void take_step() {
    const bool is_restarted = system_.control(&Controls::restarted) > 0;
    Method& method = choose_method();
    if (std::exchange(last_method_, &method) != &method) system_.control(&Controls::restarted) = 1;
    method.step();
    if (system_.arena().status() != integrators::Status::Running || !model::is_named(rule_)) return;
    note_restart(is_restarted);
    check_ringing();
    // A multistep method starts with short steps, at which no model looks stiff.
    if (&method == multistep_.get()) stiffness_.note_step(4 * kStepsBetweenTests);
  }

  [[nodiscard]] bool suits_rosenbrock() const {
    return system_.size() <= kMostForRosenbrock || system_.scalar_jacobian();
  }

  [[nodiscard]] bool is_damping() const { return system_.control(&Controls::damping_spell) > 0; }

  [[nodiscard]] bool jumps_often() const {
    return system_.control(&Controls::recovery_steps) > kRecoverySteps;
  }

  Method& choose_method() {
    if (model::is_named(rule_) && (suits_rosenbrock() || is_damping() || jumps_often())) {
      if (!rosenbrock_) rosenbrock_ = make_rosenbrock(host_, stiffness_);
      return *rosenbrock_;
    }
    if (!multistep_)
      multistep_ =
          make_multistep(model::is_adams(rule_) ? Multistep::Adams : Multistep::Bdf, system_, *matrix_);
    return *multistep_;
  }

  /// BDF starts again from order 1 after each jump. Rosenbrock steps take over while jumps come too often for
  /// it to recover, unless factors cost too much.
  void note_restart(bool is_restarted) {
    double& recovery = system_.control(&Controls::recovery_steps);
    const bool is_soon = recovery > 0 && matrix_->is_cheap();
    recovery = is_restarted ? kRecoverySteps + (is_soon ? kShortestSpell : 0) : recovery - 1;
  }

  /// Above order 2, BDF is not A-stable. A fast and lightly damped mode can then ring at the level of the
  /// tolerance, and hold |lambda| h near 1 for ever. L-stable Rosenbrock steps take over to damp it, for a
  /// spell that doubles each time.
  void check_ringing() {
    constexpr double kMultistepSpell = 500;
    double& steps = system_.control(&Controls::unreviewed_steps);
    double& spell = system_.control(&Controls::damping_spell);
    if (++steps < (is_damping() ? spell : kMultistepSpell)) return;
    steps = 0;
    bool is_held_down = false;
    if (!suits_rosenbrock() && matrix_->is_exact()) {
      const auto mode = stiffness_.fastest_mode();
      is_held_down = mode.oscillates.raw != 0 && mode.rate.real() < (is_damping() ? 100 : 10);
    }
    spell = is_held_down ? 2 * std::abs(spell) + kShortestSpell : -std::abs(spell);
  }

  model::Rule rule_;
  OdeSystem system_;
  std::unique_ptr<NewtonMatrix> matrix_;
  HostSystem host_;
  StiffnessDetector<HostSystem> stiffness_;
  std::unique_ptr<Method> rosenbrock_;
  std::unique_ptr<Method> multistep_;
  Method* last_method_ = nullptr;
  std::vector<double> origin_;  ///< The states at the start of the step
};

/// Leaves to the host only the steps that the unrolled code cannot take.
class Rule : public ImplicitRule {
 public:
  Rule(model::Rule rule, integrators::Arena& arena, const engines::Settings& settings,
       engines::Totals& totals)
      : rule_(rule), arena_(arena), settings_(settings), totals_(totals) {
    if (UnrolledRosenbrock::suits(arena.kernel())) unrolled_.emplace(arena.kernel(), settings, totals);
  }

  bool step(const std::function<bool()>& may_go_on) override {
    if (unrolled_) {
      unrolled_->step(arena_, unrolled_buffers_, 0);
      if (arena_.status() != integrators::Status::NeedsImplicitStep) return true;
      arena_.at(arena_.kernel().controls.restarted) = 1;
    }
    if (!dispatcher_) dispatcher_.emplace(rule_, arena_, settings_, totals_);
    return dispatcher_->step(may_go_on);
  }

  [[nodiscard]] bool has_history() const override { return dispatcher_ && dispatcher_->has_history(); }

 private:
  model::Rule rule_;
  integrators::Arena& arena_;
  const engines::Settings& settings_;
  engines::Totals& totals_;
  std::optional<UnrolledRosenbrock> unrolled_;
  std::optional<SolverBuffers> unrolled_buffers_;
  std::optional<Dispatcher> dispatcher_;
};

}  // namespace

std::unique_ptr<ImplicitRule> make_implicit_rule(model::Rule rule, integrators::Arena& arena,
                                                 const engines::Settings& settings, engines::Totals& totals) {
  return std::make_unique<Rule>(rule, arena, settings, totals);
}

}  // namespace orrery::implicit
